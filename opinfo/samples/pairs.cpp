#include "assay/opinfo/samples/pairs.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace assay::opinfo {

bool Pairs::start_row() {
  row_.clear();
  while (!goals_.empty()) {
    Goal& goal = goals_[random_.below(goals_.size())];
    if (!levels_[goal.first].covered_with[goal.second] && goal.tries++ < most_tries) {
      goal_ = goal;
      return true;
    }
    goal = goals_.back();
    goals_.pop_back();
  }
  goal_.reset();
  return cover_ == Cover::near_plain || scouts_-- > 0;
}

int Pairs::id_of(std::vector<int>& factor, std::size_t level) {
  factor.resize(std::max(factor.size(), level + 1), -1);
  if (factor[level] < 0) {
    if (levels_.size() == max_levels) {
      throw std::length_error("a sample offers too many choices");
    }
    factor[level] = static_cast<int>(levels_.size());
    levels_.emplace_back();
  }
  return factor[level];
}

/// Also notes the goals that offering this level creates.
std::uint64_t Pairs::merit(int level) {
  Level& state = levels_[level];
  std::uint64_t gain = 0;
  const auto weigh = [&](int earlier) {
    gain += state.covered_with[earlier] ? 0 : 1;
    if (!state.offered_with[earlier]) {
      state.offered_with.set(earlier);
      goals_.push_back({earlier, level});
    }
  };
  weigh(level);
  if (cover_ == Cover::pairs) {
    std::ranges::for_each(row_, weigh);
  }
  const bool wanted = goal_ && (goal_->first == level || goal_->second == level);
  // A goal that greed has missed may need one of the choices that greed avoids.
  const bool greedy = !goal_ || goal_->tries <= 2;
  return (wanted ? max_levels : greedy ? gain : 0) << 16 | random_.below(1 << 16);
}

std::size_t Pairs::choose(std::uint64_t factor, Offer offer) {
  if (cover_ == Cover::near_plain) {
    for (std::int64_t skip = random_.coin() ? 0 : random_.below(std::popcount(offer)); skip > 0;
         --skip) {
      offer &= offer - 1;
    }
    return std::countr_zero(offer);
  }
  std::vector<int>& ids = factors_[factor];
  std::size_t best = std::countr_zero(offer);
  std::uint64_t best_merit = 0;
  for (; offer != 0; offer &= offer - 1) {
    const std::size_t level = std::countr_zero(offer);
    if (const std::uint64_t found = merit(id_of(ids, level)); found > best_merit) {
      best = level;
      best_merit = found;
    }
  }
  if (std::ranges::find(row_, ids[best]) == row_.end()) {
    row_.push_back(ids[best]);
  }
  return best;
}

bool Pairs::accept_row() {
  bool fresh = cover_ == Cover::near_plain;
  for (const int a : row_) {
    for (const int b : row_) {
      fresh = fresh || (!levels_[a].covered_with[b] && (a == b || cover_ == Cover::pairs));
      levels_[a].covered_with.set(b);
    }
  }
  return fresh;
}

}  // namespace assay::opinfo

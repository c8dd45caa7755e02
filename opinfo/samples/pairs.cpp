#include "assay/opinfo/samples/pairs.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace assay::opinfo {

/// A pair's turn comes after those of its levels, so by then one that is not proven is hopeless.
bool Pairs::is_open(const Goal& goal) const {
  const Level& first = levels_[goal.first];
  if (goal.first == goal.second) {
    return !first.proven && goal.tries < most_tries_of_level;
  }
  return first.proven && levels_[goal.second].proven && !first.covered_with[goal.second] &&
         goal.tries < most_tries_of_pair;
}

/// Picks an open goal at random, and drops the others that it comes upon.
std::optional<Pairs::Goal> Pairs::take_turn(std::vector<Goal>& goals) {
  while (!goals.empty()) {
    Goal& goal = goals[random_.below(goals.size())];
    if (is_open(goal)) {
      ++goal.tries;
      return goal;
    }
    goal = goals.back();
    goals.pop_back();
  }
  return std::nullopt;
}

void Pairs::start_aimless_row() {
  row_.clear();
  chosen_.reset();
  goal_.reset();
}

bool Pairs::start_row() {
  start_aimless_row();
  goal_ = take_turn(essential_goals_);
  for (std::vector<Goal>* const goals : {&single_goals_, &pair_goals_}) {
    goal_ = goal_ ? goal_ : take_turn(*goals);
  }
  return goal_ || cover_ == Cover::near_plain || scouts_-- > 0;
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

/// Makes a goal of each pair that the level is offered in for the first time.
void Pairs::note_offer(int level) {
  Levels& offered_with = levels_[level].offered_with;
  const auto is_known = [&](int earlier) { return offered_with[earlier]; };
  if (is_known(level) && (cover_ != Cover::pairs || std::ranges::all_of(row_, is_known))) {
    return;
  }
  if (paths_.empty() || paths_.back() != chosen_) {
    paths_.push_back(chosen_);
  }
  const auto note = [&](int earlier) {
    if (!offered_with[earlier]) {
      offered_with.set(earlier);
      std::vector<Goal>& goals = earlier == level ? single_goals_ : pair_goals_;
      goals.push_back({earlier, level, paths_.size() - 1});
    }
  };
  note(level);
  if (cover_ == Cover::pairs) {
    std::ranges::for_each(row_, note);
  }
}

/// Many goals share one path, so rows that retrace it are much alike, and that is a last resort.
/// The path may also be what makes a row invalid, so later tries leave it at random.
Pairs::Way Pairs::next_way() {
  if (!goal_) {
    return Way::any;
  }
  const bool is_pair = goal_->first != goal_->second;
  const int retracing_try = is_pair ? 3 : 2;
  if (goal_->tries < retracing_try) {
    return is_pair ? Way::promising : Way::any;
  }
  return goal_->tries == retracing_try || random_.coin() ? Way::retraced : Way::any;
}

/// Highest for a level of the goal, then for one on the way to it, then for one that is not
/// suspect. Among equals it counts the pairs that the level would add, and then prefers a cheap
/// one.
std::uint64_t Pairs::merit(int level, Way way, bool expensive) {
  const Level& state = levels_[level];
  std::uint64_t rank = state.is_suspect() ? 0 : 1;
  if (goal_ && (goal_->first == level || goal_->second == level)) {
    rank = 4;
  } else if (way == Way::retraced && paths_[goal_->path][level]) {
    rank = 3;
  } else if (way == Way::promising && !state.is_suspect()) {
    rank += levels_[goal_->first].offered_with[level] ? 1 : 0;
    rank += levels_[goal_->second].offered_with[level] ? 1 : 0;
  }
  std::uint64_t gain = 0;
  // A goal that greed has missed may need one of the choices that greed avoids.
  if (!goal_ || goal_->tries == 1) {
    const auto is_new = [&](int earlier) { return !state.covered_with[earlier]; };
    gain += is_new(level) ? 1 : 0;
    gain += cover_ == Cover::pairs ? std::ranges::count_if(row_, is_new) : 0;
  }
  return rank << 48 | gain << 33 | std::uint64_t{!expensive} << 32 | random_.next() >> 32;
}

std::size_t Pairs::choose(std::uint64_t factor, Offer offer, Offer expensive) {
  if (cover_ == Cover::near_plain) {
    for (std::int64_t skip = random_.coin() ? 0 : random_.below(std::popcount(offer)); skip > 0;
         --skip) {
      offer &= offer - 1;
    }
    return std::countr_zero(offer);
  }
  const Way way = next_way();
  std::vector<int>& ids = factors_[factor];
  std::size_t best = std::countr_zero(offer);
  std::uint64_t best_merit = 0;
  for (; offer != 0; offer &= offer - 1) {
    const std::size_t level = std::countr_zero(offer);
    const int id = id_of(ids, level);
    note_offer(id);
    const std::uint64_t found = merit(id, way, (expensive >> level & 1) != 0);
    if (found > best_merit) {
      best = level;
      best_merit = found;
    }
  }
  if (!chosen_[ids[best]]) {
    chosen_.set(ids[best]);
    row_.push_back(ids[best]);
  }
  return best;
}

std::size_t Pairs::choose_essential(std::uint64_t factor, Offer offer) {
  const auto known = std::ssize(single_goals_);
  const std::size_t level = choose(factor, offer);
  essential_goals_.insert(essential_goals_.end(), single_goals_.begin() + known,
                          single_goals_.end());
  single_goals_.erase(single_goals_.begin() + known, single_goals_.end());
  return level;
}

bool Pairs::lacks_essential() const {
  return std::ranges::any_of(essential_goals_, [this](const Goal& goal) { return is_open(goal); });
}

bool Pairs::row_is_new() const {
  const auto adds_pair = [&](int level) {
    const Level& state = levels_[level];
    return cover_ == Cover::pairs ? (chosen_ & ~state.covered_with).any() : !state.proven;
  };
  return cover_ == Cover::near_plain || std::ranges::any_of(row_, adds_pair);
}

void Pairs::accept_row() {
  for (const int level : row_) {
    levels_[level].covered_with |= chosen_;
    levels_[level].proven = true;
  }
}

void Pairs::reject_row() {
  for (const int level : row_) {
    ++levels_[level].rejections;
  }
}

}  // namespace assay::opinfo

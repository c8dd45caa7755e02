#include "assay/opinfo/oracle/variates.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <set>

#include "assay/opinfo/oracle/expected.h"

namespace assay::opinfo {
namespace {

/// A right backend passes either side of a test but for a chance of e^-this. A call has 67 tests of
/// the distribution, one of repeats, and two for each of at most 22 + 22 distances and of one other
/// call.
constexpr double most_surprise = 40;
constexpr double most_tests = 67 + 1 + 2 * (22 + 22 + 1);
constexpr double chance_of_most_surprise = 4.25e-18;
static_assert(most_random_calls * most_tests * 2 * chance_of_most_surprise < 1e-7);

constexpr double useless_blur = 0.125;

bool is_useful(const Variate& variate) { return variate.blur < useless_blur; }

std::int64_t cell_of(const Variate& variate, std::int64_t cells) {
  const double place = variate.value * static_cast<double>(cells);
  return place > 0 ? static_cast<std::int64_t>(std::min(place, cells - 1.0)) : 0;
}

/// How often an event happened in independent trials, and the bounds on its mean chance.
struct Tally {
  /// By Hoeffding (1963), Theorem 1, the chance of a share as far out as this is at most
  /// exp(-trials * D), where D is its relative entropy from the mean chance.
  bool is_implausible() const {
    if (trials == 0) {
      return false;
    }
    const double share = static_cast<double>(hits) / static_cast<double>(trials);
    const double chance = std::clamp(share, low, high);
    if (chance == share) {
      return false;
    }
    const auto term = [](double q, double p) { return q == 0 ? 0 : q * std::log(q / p); };
    return trials * (term(share, chance) + term(1 - share, 1 - chance)) > most_surprise;
  }

  /// `what` completes "12 of 100".
  [[noreturn]] void reject(std::string_view what) const {
    throw Violation(fmt::format("{} of {} {}, expected about {:.0f}", hits, trials, what,
                                (low + high) / 2 * trials));
  }

  std::int64_t hits;
  std::int64_t trials;
  double low;
  double high;
};

void check_distribution(const std::vector<Variate>& items) {
  constexpr std::int64_t cells = 512;
  constexpr double far_tail = 1.0 / 4096;
  std::array<std::int64_t, cells> histogram = {};
  std::int64_t count = 0;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  double blurs = 0;
  for (const Variate& item : items) {
    if (is_useful(item)) {
      ++histogram[cell_of(item, cells)];
      ++count;
      lowest += item.value < far_tail ? 1 : 0;
      highest += item.value >= 1 - far_tail ? 1 : 0;
      blurs += item.blur;
    }
  }
  if (count == 0) {
    return;
  }
  const auto check = [&](std::int64_t below, double quantile) {
    const Tally tally = {below, count, quantile - blurs / count, quantile + blurs / count};
    if (tally.is_implausible()) {
      tally.reject(fmt::format("draws lie below their distribution's {:.4} quantile", quantile));
    }
  };
  std::int64_t below = 0;
  for (std::int64_t cell = 1; cell < cells; ++cell) {
    below += histogram[cell - 1];
    if (cell % 8 == 0 || cell == 1 || cell == cells - 1) {
      check(below, static_cast<double>(cell) / cells);
    }
  }
  check(lowest, far_tail);
  check(count - highest, 1 - far_tail);
}

/// Finds a stream that starts again, at whatever distance. Whatever came before, a variate is
/// unlikely to fall into one of the few cells that are taken, which is all that the bound needs.
void check_repeats(const std::vector<Variate>& items) {
  const std::int64_t cells = std::max<std::int64_t>(1 << 14, 64 * std::ssize(items));
  std::vector<bool> taken(cells);
  Tally tally = {};
  for (const Variate& item : items) {
    if (is_useful(item)) {
      const std::int64_t cell = cell_of(item, cells);
      tally.high += std::min(1.0, tally.trials++ * (1.0 / cells + 2 * item.blur));
      tally.hits += taken[cell] ? 1 : 0;
      taken[cell] = true;
    }
  }
  tally.high /= std::max<std::int64_t>(tally.trials, 1);
  if (tally.is_implausible()) {
    tally.reject("draws repeat an earlier one");
  }
}

/// Counts the pairs that fall into the same half, and into the same sixteenth.
class Agreement {
 public:
  void add(const Variate& a, const Variate& b) {
    if (is_useful(a) && is_useful(b)) {
      const std::int64_t difference = cell_of(a, 16) ^ cell_of(b, 16);
      ++pairs_;
      halves_ += difference < 8 ? 1 : 0;
      sixteenths_ += difference == 0 ? 1 : 0;
      blurs_ += a.blur + b.blur;
      products_ += a.blur * b.blur;
    }
  }

  /// `whose` completes "pairs of draws".
  void check(const std::function<std::string()>& whose) const {
    for (const auto& [cells, hits] : {std::pair(2, halves_), std::pair(16, sixteenths_)}) {
      // Each cell's chance is off by up to twice the blur. The first term allows for two draws that
      // share their coarse inputs, as in the Box-Muller transform.
      const double slack = (blurs_ + 4 * cells * products_) / std::max<std::int64_t>(pairs_, 1);
      const Tally tally = {hits, pairs_, 1.0 / cells - slack, 1.0 / cells + slack};
      if (tally.is_implausible()) {
        tally.reject(fmt::format("pairs of draws {} lie in the same 1/{} of their distribution",
                                 whose(), cells));
      }
    }
  }

 private:
  std::int64_t pairs_ = 0;
  std::int64_t halves_ = 0;
  std::int64_t sixteenths_ = 0;
  double blurs_ = 0;
  double products_ = 0;
};

void check_neighbours(const std::vector<Variate>& items, std::int64_t distance) {
  Agreement agreement;
  // Pairs are independent only if no variate is in two. This many find all but a faint dependence.
  std::int64_t wanted = 1 << 13;
  for (std::int64_t end = std::ssize(items); wanted > 0 && end > distance; end -= 2 * distance) {
    for (std::int64_t i = end - 1; wanted > 0 && i >= std::max(end - distance, distance); --i) {
      agreement.add(items[i - distance], items[i]);
      --wanted;
    }
  }
  agreement.check([&] { return fmt::format("that are {} apart", distance); });
}

}  // namespace

void check_uniform(const Variates& variates) {
  const std::int64_t count = std::ssize(variates.items);
  check_distribution(variates.items);
  check_repeats(variates.items);
  const Shape strides = contiguous_strides(variates.sizes);
  std::set distances(strides.begin(), strides.end());
  for (std::int64_t power = 1; power < count; power *= 2) {
    distances.insert(power);
  }
  for (const std::int64_t distance : distances) {
    check_neighbours(variates.items, distance);
  }
}

void check_independent(const Variates& first, const Variates& second) {
  Agreement agreement;
  for (std::size_t i = 0; i < first.items.size(); ++i) {
    agreement.add(first.items[i], second.items[i]);
  }
  agreement.check([] { return "from two calls"; });
}

}  // namespace assay::opinfo

#include "assay/opinfo/kernels/solver.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "assay/platform/error.h"

namespace assay::opinfo {
namespace {

constexpr int most_tries = 20000;
/// So many sizes are tried on either side of the wanted one, and as many of the smallest.
constexpr std::int64_t neighbours = 16;
constexpr std::int64_t largest_candidate = 1 << 24;

/// Gives one dimension after another a size, and goes back when a relation fails.
class Search {
 public:
  Search(const KernelDescription& kernel, const Sizes& wanted, Sizes& sizes,
         const Priorities& order, bool exact)
      : kernel_(kernel), wanted_(wanted), sizes_(sizes), order_(order), exact_(exact) {}

  bool place(std::size_t depth = 0) {
    if (depth == order_.size()) {
      return true;
    }
    const std::size_t dimension = order_[depth];
    const std::vector<const Formula*> due = relations_settled_at(depth);
    const auto leads_to_end = [&](std::int64_t size) {
      sizes_[dimension] = size;
      const auto holds = [&](const Formula* relation) { return relation->holds_at(sizes_); };
      return tries_left_-- > 0 && std::ranges::all_of(due, holds) && place(depth + 1);
    };
    return leads_to_end(kernel_.dimensions[dimension].at_least(wanted_[dimension])) ||
           (!(exact_ && depth == 0) && tries_left_ > 0 &&
            std::ranges::any_of(candidates(dimension, due), leads_to_end));
  }

 private:
  /// Those that use the dimension at this depth, and none after it.
  std::vector<const Formula*> relations_settled_at(std::size_t depth) const {
    std::vector<const Formula*> settled;
    for (const Relation& relation : kernel_.relations) {
      const auto is_used = [&](std::size_t dimension) { return relation.formula.uses(dimension); };
      if (is_used(order_[depth]) &&
          std::ranges::none_of(std::span(order_).subspan(depth + 1), is_used)) {
        settled.push_back(&relation.formula);
      }
    }
    return settled;
  }

  /// The nearest to the wanted size come first.
  std::vector<std::int64_t> candidates(std::size_t dimension,
                                       const std::vector<const Formula*>& due) {
    const SizeLimits& limits = kernel_.dimensions[dimension];
    const std::int64_t wanted = limits.at_least(wanted_[dimension]);
    std::set<std::int64_t> found(limits.listed.begin(), limits.listed.end());
    for (std::int64_t i = 1; i <= neighbours; ++i) {
      const std::int64_t distance = i * limits.step;
      found.insert({wanted - distance, wanted + distance, limits.least + distance - limits.step});
    }
    for (std::int64_t power = 1; power <= largest_candidate; power *= 2) {
      found.insert(power);
    }
    for (const Formula* relation : due) {
      add_hints(*relation, dimension, found);
    }
    std::vector<std::int64_t> allowed;
    std::ranges::copy_if(found, std::back_inserter(allowed),
                         [&](std::int64_t size) { return limits.allows(size); });
    std::ranges::sort(allowed, {}, [=](std::int64_t size) {
      const double ratio = static_cast<double>(std::max(size, wanted) + 1) /
                           static_cast<double>(std::min(size, wanted) + 1);
      return std::pair(ratio, size);
    });
    return allowed;
  }

  /// Adds the sizes at which two operands meet, and the divisors and the nearest multiples of each
  /// part that is already settled.
  void add_hints(const Formula& formula, std::size_t dimension, std::set<std::int64_t>& found) {
    if (!formula.uses(dimension)) {
      const std::int64_t value = formula.at(sizes_).value_or(0);
      for (std::int64_t i = 1; value <= largest_candidate && i * i <= value; ++i) {
        if (value % i == 0) {
          found.insert({i, value / i});
        }
      }
      if (value > 0) {
        const std::int64_t below = wanted_[dimension] / value * value;
        found.insert({below, below + value});
      }
    } else if (!formula.operands().empty()) {
      const std::int64_t meeting = meeting_point(formula, dimension);
      const SizeLimits& limits = kernel_.dimensions[dimension];
      found.insert(
          {limits.at_most(meeting - 1), limits.at_least(meeting), limits.at_least(meeting + 1)});
      for (const Formula& operand : formula.operands()) {
        add_hints(operand, dimension, found);
      }
    }
  }

  /// The least size at which the operands compare otherwise than at 1, found by bisection.
  std::int64_t meeting_point(const Formula& formula, std::size_t dimension) {
    const auto order_at = [&](std::int64_t size) {
      sizes_[dimension] = size;
      return formula.operands().front().at(sizes_) <=> formula.operands().back().at(sizes_);
    };
    const std::strong_ordering first = order_at(1);
    std::int64_t same = 1;
    std::int64_t other = largest_candidate;
    while (same + 1 < other) {
      const std::int64_t middle = std::midpoint(same, other);
      (order_at(middle) == first ? same : other) = middle;
    }
    return other;
  }

  const KernelDescription& kernel_;
  const Sizes& wanted_;
  Sizes& sizes_;
  const Priorities& order_;
  bool exact_;
  int tries_left_ = most_tries;
};

/// Takes out the first dimension, and all that relations tie to it. They keep their order.
Priorities take_related(const KernelDescription& kernel, Priorities& rest) {
  std::set<std::size_t> related = {rest.front()};
  for (std::size_t before = 0; std::exchange(before, related.size()) != related.size();) {
    for (const Relation& relation : kernel.relations) {
      const auto is_used = [&](std::size_t dimension) { return relation.formula.uses(dimension); };
      if (std::ranges::any_of(related, is_used)) {
        std::ranges::copy_if(rest, std::inserter(related, related.end()), is_used);
      }
    }
  }
  const auto is_related = [&](std::size_t dimension) { return related.contains(dimension); };
  Priorities taken;
  std::ranges::copy_if(rest, std::back_inserter(taken), is_related);
  std::erase_if(rest, is_related);
  return taken;
}

}  // namespace

Priorities led_by(const KernelDescription& kernel, std::size_t dimension) {
  Priorities order(kernel.dimensions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [=](std::size_t i) { return std::pair(i != dimension, i); });
  return order;
}

std::optional<Sizes> nearest_sizes(const KernelDescription& kernel, const Sizes& wanted,
                                   Priorities priorities, bool exact) {
  Sizes sizes = wanted;
  for (; !priorities.empty(); exact = false) {
    Priorities order = take_related(kernel, priorities);
    // An early dimension may need a size that only a later one can hint at, so each gets to lead.
    const auto movable = order.begin() + (exact ? 1 : 0);
    for (auto turns = order.end() - movable;
         !Search(kernel, wanted, sizes, order, exact).place();) {
      if (--turns <= 0) {
        return std::nullopt;
      }
      std::rotate(movable, movable + 1, order.end());
    }
  }
  const auto holds = [&](const Relation& relation) { return relation.formula.holds_at(sizes); };
  return std::ranges::all_of(kernel.relations, holds) ? std::optional(sizes) : std::nullopt;
}

Sizes smallest_sizes(const KernelDescription& kernel) {
  const auto solve = [](const KernelDescription& described) {
    return nearest_sizes(described, Sizes(described.dimensions.size(), 1), led_by(described, 0));
  };
  if (const std::optional<Sizes> sizes = solve(kernel)) {
    return *sizes;
  }
  KernelDescription fewest = kernel;
  std::vector<std::string> to_blame;
  for (std::size_t i = fewest.relations.size(); i-- > 0;) {
    const Relation relation = fewest.relations[i];
    fewest.relations.erase(fewest.relations.begin() + static_cast<std::ptrdiff_t>(i));
    if (solve(fewest)) {
      fewest.relations.push_back(relation);
      to_blame.insert(to_blame.begin(), relation.text);
    }
  }
  throw UserError("no shape satisfies the description of {}: within `dims`, no sizes have {}",
                  kernel.name, fmt::join(to_blame, " and "));
}

}  // namespace assay::opinfo

// A greedy search. Each step tries the changes that could mend one broken term, and takes the one
// that leaves the call nearest to meeting them all.
#include "assay/conformance/terms/fitting.h"

#include <algorithm>
#include <cmath>

#include "assay/conformance/case/properties.h"
#include "assay/conformance/case/variations.h"
#include "assay/conformance/terms/reshaping.h"
#include "assay/opinfo/call/call_text.h"
#include "assay/opinfo/oracle/dimensions.h"
#include "assay/opinfo/registry/plain_calls.h"
#include "assay/opinfo/registry/specification.h"
#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

using namespace opinfo;
using Calls = std::vector<Call>;

constexpr int most_steps = 16;
/// How far from a size or a bound the search for a remainder goes.
constexpr std::int64_t farthest_remainder = 1 << 13;
constexpr std::int64_t largest_size = 1 << 24;
/// A call may grow to so many elements in a tensor, or else to twice its own.
constexpr std::int64_t affordable_elements = 1 << 22;

double octaves_between(std::int64_t first, std::int64_t second) {
  const auto magnitude = [](std::int64_t value) {
    return std::abs(static_cast<double>(value)) + 1;
  };
  return std::abs(std::log2(magnitude(first) / magnitude(second)));
}

/// In floating point, since the count of a call that is being tried need not fit an integer. An
/// empty tensor counts by its other sizes, which its strides must span.
bool outgrows(const Call& call, std::int64_t elements) {
  return std::ranges::any_of(call.tensors(), [&](const auto& slot) {
    double count = 1;
    for (const std::int64_t size : slot.spec->geometry.sizes) {
      count *= static_cast<double>(std::max(size, 1L));
    }
    return count > static_cast<double>(elements);
  });
}

void append(Calls& calls, Calls more) { std::ranges::move(more, std::back_inserter(calls)); }

/// None, if a tensor would get more elements than can be counted.
Calls countably_resized(const Call& call, Dimension axis, std::int64_t size) try {
  return resized(call, axis, size);
} catch (const TooLarge&) {
  return {};
}

/// Every size of the operands, once for each place that it has from the end.
std::set<Dimension> axes_of(const Call& call) {
  std::set<Dimension> found;
  for (const auto& slot : call.tensors()) {
    const Shape& sizes = slot.spec->geometry.sizes;
    for (std::int64_t axis = 0; !slot.parameter->is_out() && axis < std::ssize(sizes); ++axis) {
      found.insert({sizes[axis], std::ssize(sizes) - axis});
    }
  }
  return found;
}

Calls with_other_rank(const Call& call) {
  Calls calls = without_unit_axes(call);
  for (const Dimension axis : dimensions_of(call)) {
    append(calls, without_unit_axes(resized(call, axis, 1).front()));
  }
  calls.push_back(with_leading_axis(call, 3));
  calls.push_back(flattened(call));
  return calls;
}

/// Without some layout, shape or option that a term may forbid.
Calls plainer(const Call& call) {
  Calls calls;
  Call all_contiguous = call;
  for (std::size_t i = 0; i < call.tensors().size(); ++i) {
    Geometry& geometry = all_contiguous.tensors()[i].spec->geometry;
    if (geometry != Geometry::contiguous(geometry.sizes)) {
      geometry = Geometry::contiguous(geometry.sizes);
      calls.emplace_back(call).tensors()[i].spec->geometry = geometry;
    }
  }
  calls.push_back(std::move(all_contiguous));
  append(calls, with_ordinary_shapes(call));
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    for (Argument& simpler : simpler_arguments(call, i)) {
      calls.emplace_back(call).arguments[i] = std::move(simpler);
    }
  }
  return calls;
}

class Fitter {
 public:
  Fitter(Call call, const Limits& limits) : call_(std::move(call)), limits_(limits) {}

  std::optional<Call> run() && {
    for (int step = 0; step < most_steps; ++step) {
      const std::string* const broken = broken_limit(limits_, call_);
      if (broken == nullptr) {
        return std::move(call_);
      }
      if (!take_best(changes_for(*broken))) {
        break;
      }
    }
    return std::nullopt;
  }

 private:
  /// The number of broken terms, then how far their numbers are off, then how much the size moved.
  std::tuple<int, double, double> distance(const Call& call) const {
    const Features features = features_for_limits(call);
    int broken = 0;
    double octaves = 0;
    for (const std::string& term : limits_) {
      if (holds(term, call, features)) {
        continue;
      }
      ++broken;
      if (const std::optional<Comparison> comparison = comparison_in(split(term, '|').front());
          comparison && comparison->modulus == 0) {
        for (const std::int64_t value : measured(*comparison, call, features)) {
          octaves += octaves_between(value, comparison->bound);
        }
      }
    }
    return {broken, octaves, octaves_between(largest_count(call), drawn_elements_)};
  }

  bool take_best(Calls changes) {
    auto least = distance(call_);
    std::get<2>(least) = 0;  // To get back to the drawn size is no progress.
    std::optional<Call> best;
    for (Call& changed : changes) {
      if (outgrows(changed, std::max(2 * drawn_elements_, affordable_elements))) {
        continue;
      }
      changed = refit_outs(std::move(changed), call_);
      if (!meta_of(changed).is_valid() || is_advisory(changed) != is_advisory(call_)) {
        continue;
      }
      if (const auto found = distance(changed); found < least) {
        least = found;
        best = std::move(changed);
      }
    }
    if (best) {
      call_ = std::move(*best);
    }
    return best.has_value();
  }

  Calls changes_for(std::string_view term) const {
    Calls calls;
    for (const std::string_view part : split(term, '|')) {
      const std::optional<Comparison> comparison = comparison_in(part);
      append(calls, comparison ? changes_for(*comparison) : plainer(call_));
    }
    return calls;
  }

  Calls changes_for(const Comparison& goal) const {
    const std::optional<std::size_t> place = call_.schema->index_of(goal.subject);
    const Shape values = measured(goal, call_, features_for_limits(call_));
    if (goal.subject == "members") {
      const std::size_t length = list_length(call_);
      const auto kept = static_cast<std::size_t>(nearest(values.front(), goal));
      return {without_members(call_, kept, length - std::min(kept, length))};
    }
    if (place && call_.schema->parameters[*place].type.base != BaseType::tensor) {
      return with_other_integers(*place, goal);
    }
    if (goal.subject == "rank" || values.empty()) {
      return with_other_rank(call_);
    }
    Calls calls;
    for (const std::int64_t value : std::set(values.begin(), values.end())) {
      append(calls, goal.subject == "elements" ? with_other_count(value, goal)
                                               : with_other_size(value, goal));
    }
    return calls;
  }

  Calls with_other_integers(std::size_t place, const Comparison& goal) const {
    Calls calls = plainer(call_);
    Argument& argument = calls.emplace_back(call_).arguments[place];
    if (auto* const list = std::get_if<Shape>(&argument)) {
      for (std::int64_t& item : *list) {
        item = nearest(item, goal, INT32_MIN);
      }
    } else if (auto* const integer = std::get_if<std::int64_t>(std::get_if<Scalar>(&argument))) {
      *integer = nearest(*integer, goal, INT32_MIN);
    }
    return calls;
  }

  /// Changes whatever has this size now.
  Calls with_other_size(std::int64_t size, const Comparison& goal) const {
    const std::int64_t wanted = nearest(size, goal);
    Calls calls;
    for (const NamedDimension& dimension : named_dimensions(info_, call_)) {
      if (std::optional<Call> changed =
              dimension.size == size ? with_size(info_, call_, dimension, wanted) : std::nullopt) {
        calls.push_back(std::move(*changed));
      }
    }
    for (const Dimension axis : axes_of(call_)) {
      if (axis.size == size) {
        append(calls, countably_resized(call_, axis, wanted));
      }
    }
    return calls;
  }

  Calls with_other_count(std::int64_t count, const Comparison& goal) const {
    const double factor =
        static_cast<double>(nearest(count, goal)) / static_cast<double>(std::max(count, 1L));
    Calls calls;
    for (const Dimension axis : axes_of(call_)) {
      const double scaled = static_cast<double>(std::max(axis.size, 1L)) * factor;
      const std::int64_t unit = std::max(goal.modulus, 1L);
      for (const std::int64_t size :
           std::set{std::lround(std::floor(scaled)), std::lround(std::ceil(scaled)),
                    (axis.size / unit + 1) * unit}) {
        append(calls, countably_resized(call_, axis, std::clamp(size, 1L, largest_size)));
      }
    }
    return calls;
  }

  /// The number nearest to `value` that meets the goal, and all other terms about the same number.
  std::int64_t nearest(std::int64_t value, const Comparison& goal, std::int64_t least = 1) const {
    std::vector<Comparison> all = {goal};
    for (const std::string& term : limits_) {
      const std::optional other = term.find('|') == term.npos ? comparison_in(term) : std::nullopt;
      if (other && other->measures_same(goal)) {
        all.push_back(*other);
      }
    }
    value = std::clamp(value, least, largest_size);
    std::vector<std::int64_t> starts = {value};
    for (const Comparison& comparison : all) {
      starts.push_back(std::clamp(comparison.bound, least, largest_size));
    }
    const auto suits = [&](std::int64_t number) {
      return number >= least && std::ranges::all_of(all, [&](const Comparison& comparison) {
               return comparison.holds_for(number);
             });
    };
    std::optional<std::int64_t> best;
    for (std::int64_t step = 0; step <= farthest_remainder; ++step) {
      for (const std::int64_t start : starts) {
        for (const std::int64_t number : {start + step, start - step}) {
          if (suits(number) && (!best || std::abs(number - value) < std::abs(*best - value))) {
            best = number;
          }
        }
      }
      // Within one period of the remainders, each start has met its nearest number.
      const auto is_passed = [&](const Comparison& comparison) {
        return step > comparison.modulus;
      };
      if (best && std::ranges::all_of(all, is_passed)) {
        break;
      }
    }
    return best.value_or(value);
  }

  Call call_;
  const Limits& limits_;
  const OpInfo& info_ = opinfo_of(*call_.schema);
  std::int64_t drawn_elements_ = largest_count(call_);
};

}  // namespace

std::optional<Call> fitted(Call call, const Limits& limits) {
  return limits.empty() ? std::optional(std::move(call)) : Fitter(std::move(call), limits).run();
}

std::optional<Call> just_outside(Call call, const Limits& limits, std::size_t broken) {
  // A size starts within its limit, and so crosses it by little. A layout or an option cannot be
  // put back once it is fitted away.
  if (comparison_in(split(limits[broken], '|').front())) {
    call = fitted(call, limits).value_or(call);
  }
  Limits opposite = limits;
  opposite.erase(opposite.begin() + static_cast<std::ptrdiff_t>(broken));
  for (const std::string_view part : split(limits[broken], '|')) {
    opposite.push_back(part.starts_with('!') ? std::string(part.substr(1))
                                             : "!" + std::string(part));
  }
  return fitted(std::move(call), opposite);
}

std::optional<Call> plain_call_within(const Schema& schema, Dtype dtype, const Limits& limits) {
  const std::optional<Call> plain = plain_call(schema, dtype);
  return plain ? fitted(*plain, limits) : std::nullopt;
}

}  // namespace assay::conformance

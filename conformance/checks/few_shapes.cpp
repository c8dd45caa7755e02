// The shapes are chosen from the usual cases, one at a time: each is the one that adds most to what
// those before it have covered.
#include "assay/conformance/checks/few_shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "assay/conformance/case/properties.h"
#include "assay/conformance/case/variations.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/generate.h"
#include "assay/conformance/plugin/staging.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// By level.
constexpr std::array shapes_of_overload = {8, 32, 192};
/// A case with more elements than this gets only the first few kinds of values.
constexpr std::int64_t large_count = 1 << 14;
constexpr std::size_t kinds_if_large = 3;

constexpr std::array kinds_of_values = {Values::normal,   Values::spike,     Values::small,
                                        Values::positive, Values::negative,  Values::tiny,
                                        Values::tens,     Values::clustered, Values::wide,
                                        Values::halfway,  Values::special};

/// What a case covers, each with the worth of covering it for the first time.
using Traits = std::map<std::string, double>;

/// Calls as models make them are worth most, since so few are made.
Traits traits_of(const Case& item) {
  const Features features = features_of(item);
  const Dtype dtype = dtype_of(item.call);
  if (features.elements == 0 || std::ranges::any_of(features.tags, [](const std::string& tag) {
        return tag.ends_with(":empty");
      })) {
    return {{"empty", 2}};
  }
  const bool usual = dtype == Dtype::float32 || dtype == Dtype::float16 ||
                     dtype == Dtype::bfloat16 || dtype == Dtype::int64;
  const std::string_view pass = item.check == Check::grad ? "backward" : "forward";
  const auto size_class = std::bit_width(static_cast<std::uint64_t>(features.elements)) / 4;
  Traits traits = {{fmt::format("check {}", name(item.check)), 2},
                   {fmt::format("{} {}", pass, name(dtype)), dtype == Dtype::float32 ? 16 : 0},
                   {fmt::format("dtype {}", name(dtype)), usual ? 12 : 2},
                   {fmt::format("{} size {}", pass, size_class), 1 + size_class},
                   {fmt::format("rank {}", features.rank), 1}};
  if (is_ordinary(item.call) && features.elements >= 64) {
    traits[fmt::format("ordinary {}", name(dtype))] = usual ? 12 : 1;
  }
  for (const std::string& tag : features.tags) {
    traits[tag] = 0.5;
  }
  return traits;
}

/// Whether the backend would only count it as unsupported.
bool is_lacking(const Case& item, const Lacks& lacks) {
  const auto is_lacked = [&](Dtype dtype) { return lacks.dtypes.contains(dtype); };
  const auto needs_more = [&](const Slot<const TensorSpec>& slot) {
    const Geometry& geometry = slot.spec->geometry;
    const bool strided = geometry != Geometry::contiguous(geometry.sizes);
    return (strided && (lacks.capabilities & ASSAY_CAN_STRIDED) != 0) ||
           (is_resizable(*item.call.schema, slot) && (lacks.capabilities & ASSAY_CAN_RESIZE) != 0);
  };
  return (check_record(item.check).needs & lacks.capabilities) != 0 ||
         std::ranges::any_of(dtypes_used(item.call), is_lacked) ||
         std::ranges::any_of(item.call.tensors(), needs_more);
}

std::vector<Case> chosen_shapes(const Schema& schema, const Selection& selection) {
  Selection pool = selection;
  pool.level = std::min(selection.level, Level::standard);
  pool.lacks.cheap_shapes = false;
  pool.checks = {Check::values,  Check::out,    Check::inplace, Check::layout, Check::promotion,
                 Check::foreach, Check::errors, Check::grad,    Check::limits};
  // The other checks take many shapes for one case, or repeat these. They run only on their own.
  std::erase_if(pool.checks, [&](Check check) { return !allows(selection.checks, check); });
  pool.checks = pool.checks.empty() ? selection.checks : pool.checks;
  std::vector<std::pair<Case, Traits>> candidates;
  for_each_case(schema, pool, [&](Case item) {
    if (!is_lacking(item, selection.lacks)) {
      Traits traits = traits_of(item);
      candidates.emplace_back(std::move(item), std::move(traits));
    }
    return true;
  });

  std::map<std::string, int> times_covered;
  const auto gain = [&](const std::pair<Case, Traits>& candidate) {
    double sum = 0;
    for (const auto& [trait, worth] : candidate.second) {
      const int times = times_covered[trait];
      sum += worth / (1 + 8 * times * times);
    }
    return sum;
  };
  std::vector<Case> chosen;
  std::set<std::string> keys;
  while (std::ssize(chosen) < shapes_of_overload[static_cast<std::size_t>(selection.level)] &&
         !candidates.empty()) {
    const auto best = std::ranges::max_element(candidates, {}, gain);
    if (keys.insert(shape_key(best->first)).second) {
      for (const auto& [trait, worth] : best->second) {
        ++times_covered[trait];
      }
      chosen.push_back(std::move(best->first));
    }
    candidates.erase(best);
  }
  return chosen;
}

/// The case, and the same with other values where its draw was free to choose them.
std::vector<Case> with_many_values(const Case& item, const Limits& limits) {
  std::vector<Case> cases = {item};
  std::set<std::string> ids = {to_id(item)};
  const std::size_t kinds = procedure_of(item.check) != Procedure::one_call ? 0
                            : largest_count(item.call) > large_count        ? kinds_if_large
                                                                     : kinds_of_values.size();
  for (const Values kind : std::span(kinds_of_values).first(kinds)) {
    Case other = item;
    for (const auto& slot : other.call.tensors()) {
      if (is_data(*item.call.schema, *slot.parameter) && slot.spec->fill.kind <= Values::spike) {
        slot.spec->fill.kind = kind;
      }
    }
    if (ids.insert(to_id(other)).second && admits(other) &&
        is_within(limits, other.call) == is_within(limits, item.call)) {
      cases.push_back(std::move(other));
    }
  }
  return cases;
}

}  // namespace

std::string shape_key(Case item) {
  item.check = takes_gradient(procedure_of(item.check)) ? item.check : Check::values;
  item.call.seed = 0;
  for (const auto& slot : item.call.tensors()) {
    slot.spec->fill = {};
  }
  return to_id(item);
}

void for_each_of_few_shapes(const Schema& schema, const Selection& selection,
                            const std::function<bool(Case)>& visit) {
  for (const Case& shape : chosen_shapes(schema, selection)) {
    if (!std::ranges::all_of(with_many_values(shape, selection.lacks.limits), visit)) {
      return;
    }
  }
}

}  // namespace assay::conformance

#include "assay/callgrind/diff.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "assay/callgrind/figures.h"
#include "assay/callgrind/fingerprint.h"
#include "assay/platform/error.h"

namespace assay::callgrind {
namespace {

std::vector<FunctionChange> changed_functions(const CaseCount& base, const CaseCount& head,
                                              std::int64_t FunctionCost::* cost) {
  std::map<std::string_view, FunctionChange> by_name;
  for (const FunctionCost& function : base.functions) {
    by_name[function.name].base += function.*cost;
  }
  for (const FunctionCost& function : head.functions) {
    by_name[function.name].head += function.*cost;
  }
  std::vector<FunctionChange> changes;
  for (const auto& [name, costs] : by_name) {
    if (costs.change() != 0) {
      changes.push_back({std::string(name), costs.base, costs.head});
    }
  }
  std::ranges::sort(changes, {}, [](const FunctionChange& each) {
    return std::pair(-std::abs(each.change()), each.name);
  });
  return changes;
}

std::vector<FunctionChange> path_of_rise(const CaseDiff& each) {
  const std::int64_t rise = each.head->instructions - each.base->instructions;
  const auto explains = [&](const FunctionChange& function) {
    return 10 * function.change() >= 9 * rise;
  };
  if (rise <= 0 || std::ranges::any_of(each.functions, explains)) {
    return {};
  }
  auto path = changed_functions(*each.base, *each.head, &FunctionCost::inclusive);
  std::erase_if(path, [&](const FunctionChange& call) { return 2 * call.change() < rise; });
  std::ranges::sort(path, {},
                    [](const FunctionChange& call) { return std::pair(-call.head, call.name); });
  return path;
}

Verdict compare(const CaseCount& base, const CaseCount& head, const Threshold& threshold) {
  const auto change = static_cast<double>(head.instructions - base.instructions);
  const double allowed =
      std::max(whole_part(static_cast<double>(base.instructions) * threshold.percent / 100),
               static_cast<double>(threshold.floor_or_default()));
  if (change > allowed || head.allocations > base.allocations) {
    return Verdict::regressed;
  }
  if (-change > allowed || head.allocations < base.allocations) {
    return Verdict::improved;
  }
  return change == 0 ? Verdict::same : Verdict::within_threshold;
}

bool covers(const Acceptance& acceptance, const CaseCount& base, const CaseCount& head) {
  return head.instructions <= acceptance.instructions &&
         head.allocations <= std::max(base.allocations, acceptance.allocations.value_or(0));
}

void judge(CaseDiff& each, const Settings& settings) {
  if (const SwitchedOff* off = deciding_rule(settings.off, each.name)) {
    each.verdict = Verdict::off;
    each.reason = off->reason;
    return;
  }
  if (!each.base || !each.head) {
    each.verdict = each.base ? Verdict::vanished : Verdict::added;
    return;
  }
  each.functions = changed_functions(*each.base, *each.head, &FunctionCost::instructions);
  each.path = path_of_rise(each);
  each.verdict = compare(*each.base, *each.head, settings.threshold_for(each.name));
  const Acceptance* const acceptance = deciding_rule(settings.acceptances, each.name);
  if (each.verdict == Verdict::regressed && acceptance != nullptr &&
      covers(*acceptance, *each.base, *each.head)) {
    each.verdict = Verdict::accepted;
    each.reason = acceptance->reason;
  }
}

}  // namespace

std::size_t Diff::count(Verdict verdict) const {
  return std::ranges::count(cases, verdict, &CaseDiff::verdict);
}

bool Diff::passes() const {
  return count(Verdict::regressed) == 0 && count(Verdict::vanished) == 0 && violations.empty();
}

Diff diff(const Counts& base, const Counts& head, const Settings& settings,
          std::span<const std::string> may_differ) {
  if (const std::string differences =
          describe_differences(base.fingerprint, head.fingerprint, may_differ);
      !differences.empty()) {
    throw UserError(
        "the counts cannot be compared, because their fingerprints differ:{}\n"
        "Count both in the same way on one machine, or pass --may-differ FIELD",
        differences);
  }
  std::map<std::string, CaseDiff> by_name;
  for (const CaseCount& each : base.cases) {
    by_name[each.name].base = each;
  }
  for (const CaseCount& each : head.cases) {
    by_name[each.name].head = each;
  }
  // A case that is off is usually not counted at all, and should not be forgotten for that.
  for (const SwitchedOff& off : settings.off) {
    if (std::ranges::none_of(by_name,
                             [&](const auto& entry) { return off.matches(entry.first); })) {
      by_name[off.glob];
    }
  }
  Diff result = {.violations = check_budgets(head, settings)};
  for (auto& [name, each] : by_name) {
    each.name = name;
    judge(each, settings);
    result.cases.push_back(std::move(each));
  }
  std::ranges::sort(result.cases, {},
                    [](const CaseDiff& each) { return std::tie(each.verdict, each.name); });
  return result;
}

}  // namespace assay::callgrind

#include "assay/callgrind/likely_cause.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "assay/callgrind/figures.h"
#include "assay/callgrind/function_names.h"

namespace assay::callgrind {
namespace {

/// Passing arguments, calling and returning take about the first number of instructions. With the
/// saving of registers they take the second.
constexpr double cost_of_small_call = 8;
constexpr double cost_of_call = 20;
/// What a vectorised routine spends on an unaligned start, or on the end of a page.
constexpr double cost_of_misalignment = 64;

const FunctionCost* find(const CaseCount& each, const std::string& function) {
  const auto found = std::ranges::find(each.functions, function, &FunctionCost::name);
  return found == each.functions.end() ? nullptr : &*found;
}

/// `dearer` has functions that `cheaper` lacks, and costs no more than calling them does.
std::string inlining(const CaseCount& cheaper, const CaseCount& dearer, std::string_view side) {
  std::vector<std::string> names;
  double calls = 0;
  double instructions = 0;
  for (const FunctionCost& function : dearer.functions) {
    if (find(cheaper, function.name) == nullptr) {
      names.push_back(short_name(function.name));
      calls += function.calls;
      instructions += static_cast<double>(function.instructions);
    }
  }
  const auto change = static_cast<double>(dearer.instructions - cheaper.instructions);
  const bool work_has_moved = change <= instructions / 2;
  if (change > calls * (work_has_moved ? cost_of_call : cost_of_small_call)) {
    return "";
  }
  return fmt::format(
      "This looks like inlining alone: only the {} calls {}, and the change is no more than those "
      "calls cost.",
      side, listed(names));
}

std::string alignment(const CaseCount& cheaper, const CaseCount& dearer) {
  std::vector<std::string> names;
  for (const FunctionCost& function : dearer.functions) {
    const FunctionCost* const other = find(cheaper, function.name);
    if (other != nullptr && other->instructions == function.instructions) {
      continue;
    }
    if (other == nullptr || other->calls != function.calls ||
        !depends_on_alignment(function.name) ||
        static_cast<double>(std::abs(function.instructions - other->instructions)) >
            cost_of_misalignment * function.calls) {
      return "";
    }
    names.push_back(function.name);
  }
  return names.empty() ? ""
                       : fmt::format(
                             "This looks like alignment alone: all of it is inside the C library's "
                             "{}, called as often as "
                             "before.",
                             listed(names));
}

}  // namespace

std::string likely_cause(const CaseCount& base, const CaseCount& head) {
  const auto differs = [&](const Resource& each) { return base.*each.amount != head.*each.amount; };
  if (base.instructions == head.instructions || std::ranges::any_of(resources, differs)) {
    return "";
  }
  const bool rose = head.instructions > base.instructions;
  const CaseCount& cheaper = rose ? base : head;
  const CaseCount& dearer = rose ? head : base;
  const std::string cause = inlining(cheaper, dearer, rose ? "head" : "base");
  return cause.empty() ? alignment(cheaper, dearer) : cause;
}

}  // namespace assay::callgrind

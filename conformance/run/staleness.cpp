#include "assay/conformance/run/staleness.h"

#include <algorithm>

#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/footprint.h"
#include "assay/conformance/findings/findings.h"

namespace assay::conformance {
namespace {

/// An empty set stands for all.
template <class T>
bool includes(const std::set<T>& selected, const std::set<T>& wanted) {
  return selected.empty() || (!wanted.empty() && std::ranges::includes(selected, wanted));
}

bool is_about_missing(const Expectation& entry) {
  return entry.symptoms == std::set{Symptom::missing};
}

}  // namespace

bool selects_all_of(const Expectation& entry, const Selection& selection) {
  return includes(selection.checks, entry.checks) && includes(selection.dtypes, entry.dtypes);
}

std::int64_t overloads_to_clear(const Expectation& entry, const RunSettings& settings) {
  const Selection& selection = settings.selection;
  if (!entry.runs || entry.flaky) {
    return 0;
  }
  if (const std::optional<Case>& example = entry.example) {
    const bool selected = std::ranges::count(settings.overloads, example->call.schema) > 0 &&
                          includes(selection.checks, {example->check}) &&
                          includes(selection.dtypes, {opinfo::dtype_of(example->call)});
    const auto is_named = [&](const Schema* schema) { return entry.overloads.contains(schema); };
    return selected ? std::ranges::count_if(settings.overloads, is_named) : 0;
  }
  const bool has_all_cases =
      !settings.cases && selection.level != Level::smoke && selects_all_of(entry, selection);
  return has_all_cases || is_about_missing(entry) ? std::ssize(entry.overloads) : 0;
}

bool is_clear(const Expectation& entry, const Schema& schema, Worker& worker) {
  if (is_about_missing(entry)) {
    return !worker.dtypes(schema).empty();
  }
  if (!entry.example || entry.example->call.schema != &schema) {
    return true;
  }
  return (!footprint_of(*entry.example).is_small || admits(*entry.example)) &&
         judge_thoroughly(worker, *entry.example).outcome != Outcome::failed;
}

}  // namespace assay::conformance

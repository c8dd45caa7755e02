#include "assay/conformance/run/case_counter.h"

#include <algorithm>
#include <cmath>

#include "assay/opinfo/registry/plain_calls.h"
#include "assay/opinfo/registry/specification.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {

/// A backend that names a new one for each call must not fill the report.
constexpr std::size_t most_servers = 64;

void CaseCounter::add(const CaseResult& result) {
  if (result.ending) {
    count(result.item, *result.ending);
  }
  const Verdict& verdict = result.verdict;
  hangs_ += result.ending == Ending::failed && verdict.shows(Symptom::timeout) ? 1 : 0;
  if (!verdict.served_by.empty() && report_.served_by.size() < most_servers) {
    ++report_.served_by[printable(verdict.served_by)];
  }
  if (verdict.elements.all > 0) {
    report_.elements[opinfo::dtype_of(result.item.call)] += verdict.elements;
  }
  if (verdict.error.ulps >= 0 && std::isfinite(verdict.error.ulps)) {
    double& worst = report_.worst_ulps[verdict.error.dtype];
    worst = std::max(worst, std::round(verdict.error.ulps * 100.0) / 100);
    double& share = report_.worst_share[verdict.error.dtype];
    share = std::max(share, std::round(verdict.error.share * 1000.0) / 1000);
  }
}

void CaseCounter::add_lacking() {
  const Schema& schema = *report_.schema;
  for (const Dtype dtype : opinfo::specified_dtypes(schema)) {
    if (allows(shared_.settings.selection.dtypes, dtype)) {
      count({Check::values, *opinfo::plain_call(schema, dtype)}, Ending::unsupported);
    }
  }
}

void CaseCounter::count_as_failed(const ExcusedCases::Excess& excess) {
  for (const auto& [dtype, cases] : excess.cases) {
    // Two entries may have excused the same cases.
    const std::int64_t moved = std::min(cases, report_.dtypes[dtype].expected);
    for (Tally* tally : {&report_.tally, &report_.dtypes[dtype]}) {
      tally->expected -= moved;
      tally->failed += moved;
    }
  }
}

void CaseCounter::count(const Case& item, Ending ending) {
  ++report_.tally[ending];
  ++report_.dtypes[opinfo::dtype_of(item.call)][ending];
  if (ending != Ending::unsupported && ending != Ending::not_run) {
    ++report_.checks[item.check];
  }
  if (shared_.settings.on_ending) {
    shared_.settings.on_ending(item, ending);
  }
  if (ending == Ending::failed && shared_.settings.fail_fast) {
    shared_.stopping = true;
  }
}

}  // namespace assay::conformance

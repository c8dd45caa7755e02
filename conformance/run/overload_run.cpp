#include "assay/conformance/run/overload_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "assay/conformance/expectations/staleness.h"
#include "assay/conformance/report/describe.h"
#include "assay/conformance/run/excused_cases.h"
#include "assay/opinfo/opinfo.h"
#include "assay/opinfo/samples/dtypes.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

/// Only a recording needs the counts of an entry that has none to compare them with.
std::vector<const Expectation*> counted_entries(const RunSettings& settings, const Schema& schema) {
  std::vector<const Expectation*> entries = settings.expectations.entries_of(schema);
  std::erase_if(entries, [&](const Expectation* entry) {
    return entry->counts.empty() && !settings.recording;
  });
  return entries;
}

class OverloadRun {
 public:
  OverloadRun(SharedRun& shared, Worker& worker, OverloadResult& result)
      : shared_(shared),
        settings_(shared.settings),
        worker_(worker),
        result_(result),
        report_(result.report),
        schema_(*report_.schema),
        excuser_(settings_.expectations.entries_of(schema_), worker),
        findings_(worker, excuser_),
        excused_(counted_entries(settings_, schema_), settings_.source(),
                 settings_.expectations.file) {}

  void run() && {
    find_kernel();
    if (settings_.native_only && report_.kernel.value_or(Kernel::native) != Kernel::native) {
      return;
    }
    try {
      run_cases();
    } catch (...) {
      report_findings();
      throw;
    }
    report_findings();
    result_.only_hung = hangs_ > 0 && hangs_ == report_.tally.ran();
    if (shared_.should_stop()) {
      return;
    }
    report_excesses();
    // To ask a backend that only hangs would cost more time-outs.
    if (!result_.only_hung) {
      check_support();
    }
    if (result_.shortfall.empty()) {
      clear_entries();
    }
    if (settings_.recording) {
      take_notes();
    }
  }

 private:
  void find_kernel() {
    report_.kernel = worker_.kernel(schema_);
    if (!report_.kernel) {
      return;
    }
    if (settings_.worker.lists_its_overloads() && worker_.dtypes(schema_).empty()) {
      throw UserError("OPERATORS has {}, but it works in no dtype: {}", schema_.name,
                      printable(worker_.why_not(schema_, opinfo::usual_dtype(schema_))));
    }
    if (report_.kernel != Kernel::native && worker_.dtypes(schema_).empty()) {
      report_.kernel.reset();  // What it reaches only refuses.
    }
  }

  /// To make the cases that a small backend lacks would take far longer than to run those it has.
  void count_lacking() {
    const std::set<Dtype>& selected = settings_.selection.dtypes;
    for (const Dtype dtype : opinfo::specified_dtypes(schema_)) {
      if (allows(selected, dtype)) {
        count_case({Check::values, *opinfo::plain_call(schema_, dtype)}, Ending::unsupported);
      }
    }
  }

  void run_cases() {
    if (!report_.kernel && !settings_.cases) {
      count_lacking();
      return;
    }
    CaseRunner runner(shared_, worker_, excuser_, findings_);
    runner.run(schema_, settings_.selection, [&](const CaseResult& result) { note(result); });
    result_.shortfall = runner.shortfall(schema_);
  }

  void note(const CaseResult& result) {
    excused_.add(result);
    for (const auto& [entry, defects] : result.excuses) {
      ++result_.excused[entry];
    }
    if (settings_.pinning) {
      result_.notes.witness(result);
    }
    if (result.ending) {
      count_case(result.item, *result.ending);
    }

    const Verdict& verdict = result.verdict;
    hangs_ += result.ending == Ending::failed && verdict.shows(Symptom::timeout) ? 1 : 0;
    if (verdict.elements.all > 0) {
      report_.elements[opinfo::dtype_of(result.item.call)] += verdict.elements;
    }
    if (verdict.error.ulps >= 0 && std::isfinite(verdict.error.ulps)) {
      double& worst = report_.worst_ulps[verdict.error.dtype];
      worst = std::max(worst, std::round(verdict.error.ulps * 100.0) / 100);
    }
  }

  void count_case(const Case& item, Ending ending) {
    ++report_.tally[ending];
    ++report_.dtypes[opinfo::dtype_of(item.call)][ending];
    if (ending != Ending::unsupported && ending != Ending::not_run) {
      ++report_.checks[item.check];
    }
    if (settings_.on_ending) {
      settings_.on_ending(item, ending);
    }
    if (ending == Ending::failed && settings_.fail_fast) {
      shared_.stopping = true;
    }
  }

  void report_findings() {
    std::ranges::transform(findings_.all(), std::back_inserter(report_.findings), record_of);
  }

  void report_finding(const Finding& finding) {
    report_.findings.push_back(record_of(finding));
    shared_.stopping = shared_.stopping || settings_.fail_fast;
  }

  void report_excesses() {
    for (const ExcusedCases::Excess& excess : excused_.excesses()) {
      report_finding(excess.finding);
      for (const auto& [dtype, cases] : excess.cases) {
        // Two entries may have excused the same cases.
        const std::int64_t moved = std::min(cases, report_.dtypes[dtype].expected);
        for (Tally* tally : {&report_.tally, &report_.dtypes[dtype]}) {
          tally->expected -= moved;
          tally->failed += moved;
        }
      }
    }
  }

  const Offer& offer() {
    if (!offer_) {
      offer_ = offer_of(schema_, worker_);
    }
    return *offer_;
  }

  /// The plainest call stands for the overload.
  Finding missing(std::string message, std::set<Dtype> dtypes) const {
    Finding finding;
    finding.smallest.item = {Check::values,
                             *opinfo::plain_call(schema_, opinfo::usual_dtype(schema_))};
    finding.smallest.failure.defects.push_back(broken_rule(Symptom::missing, std::move(message)));
    finding.dtypes = std::move(dtypes);
    finding.cases = 1;
    finding.first_id = to_id(finding.smallest.item);
    return finding;
  }

  void check_support() {
    const Expectations& expectations = settings_.expectations;
    if (const auto row = expectations.supported.find(&schema_);
        row != expectations.supported.end()) {
      const Offer lost = lost_support(row->second.value, offer(), settings_.selection);
      if (!lost.empty()) {
        report_finding(missing(fmt::format("lost support for {}, which {}:{} lists", lost.words(),
                                           expectations.file, row->second.line),
                               lost.dtypes));
        ++report_.tally.failed;
      }
    }
    const bool required = settings_.required == Required::all ||
                          (settings_.required == Required::core && schema_.core);
    if (required && report_.checks.empty() && offer().dtypes.empty()) {
      report_required();
    }
  }

  void report_required() {
    const std::vector<Dtype> dtypes = opinfo::specified_dtypes(schema_);
    Finding finding = missing("this overload is required, but the backend has it in no dtype",
                              {dtypes.begin(), dtypes.end()});
    const Excuses excuses = excuser_.excuse(finding.smallest);
    for (const auto& [entry, defects] : excuses) {
      ++result_.excused[entry];
    }
    if (excuses.empty()) {
      report_finding(finding);
      ++report_.tally.failed;
      result_.notes.fresh.push_back(entry_for_missing(finding));
    } else {
      ++report_.tally.expected;
    }
  }

  void clear_entries() {
    for (const Expectation* entry : excuser_.entries()) {
      if (!result_.excused.contains(entry) && !excuser_.has_covered_in_part(entry) &&
          overloads_to_clear(*entry, settings_) > 0 && is_clear(*entry, schema_, worker_)) {
        result_.cleared.insert(entry);
      }
    }
  }

  void take_notes() {
    OverloadNotes& notes = result_.notes;
    notes.findings = findings_.all();
    // A backend that only hangs keeps what it was known to have.
    if (!result_.only_hung) {
      notes.offer = offer();
    }
    for (const Expectation* entry : excuser_.entries()) {
      notes.recounts[entry] = excused_.recount(*entry, worker_);
    }
  }

  SharedRun& shared_;
  const RunSettings& settings_;
  Worker& worker_;
  OverloadResult& result_;
  OverloadReport& report_;
  const Schema& schema_;
  Excuser excuser_;
  Findings findings_;
  ExcusedCases excused_;
  std::optional<Offer> offer_;
  std::int64_t hangs_ = 0;  ///< That no entry excused.
};

}  // namespace

void OverloadNotes::witness(const CaseResult& result) {
  for (const auto& [entry, defects] : result.excuses) {
    // A flaky entry may meet only the failures of others, which say nothing of its own.
    const bool shared = result.excuses.size() > 1;
    if (!defects.empty() && !(shared && entry->flaky)) {
      witnessed[entry].include({result.item, result.verdict.failure}, defects, shared);
    }
  }
}

void run_overload(SharedRun& shared, Worker& worker, OverloadResult& result) {
  const auto start = std::chrono::steady_clock::now();
  OverloadRun(shared, worker, result).run();
  result.report.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace assay::conformance

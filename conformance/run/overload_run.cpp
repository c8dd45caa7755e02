#include "assay/conformance/run/overload_run.h"

#include <algorithm>
#include <chrono>

#include "assay/conformance/report/describe.h"
#include "assay/conformance/run/case_counter.h"
#include "assay/conformance/run/kernel_audit.h"
#include "assay/conformance/run/staleness.h"
#include "assay/conformance/run/support_audit.h"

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
        counter_(shared, report_),
        audit_(settings_, worker, schema_),
        excuser_(settings_.expectations.entries_of(schema_), worker),
        findings_(worker, excuser_.recognizer(), excuser_.forbidder()),
        shared_findings_(worker, excuser_.recognizer(Owner::baseline), excuser_.forbidder()),
        excused_(counted_entries(settings_, schema_), settings_.source(),
                 settings_.expectations.file) {}

  void run() && {
    report_.kernel = audit_.find_kernel();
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
    result_.only_hung = counter_.only_hung();
    if (shared_.should_stop()) {
      return;
    }
    if (report_.findings.empty()) {
      kernel_audit_.require_judgement(schema_);
    }
    for (const ExcusedCases::Excess& excess : excused_.excesses()) {
      report_finding(excess.finding);
      counter_.count_as_failed(excess);
    }
    // To ask a backend that only hangs would cost more time-outs.
    if (!result_.only_hung) {
      audit_support();
    }
    if (result_.shortfall.empty()) {
      clear_entries();
    }
    if (settings_.recording) {
      take_notes();
    }
  }

 private:
  void run_cases() {
    if (!report_.kernel && !settings_.cases) {
      counter_.add_lacking();
      return;
    }
    report_.limits = worker_.lacks(schema_).limits;
    CaseRunner runner(shared_, worker_, excuser_, findings_);
    runner.run(schema_, settings_.selection, [&](const CaseResult& result) { note(result); });
    result_.shortfall = runner.shortfall(schema_);
  }

  void note(const CaseResult& result) {
    excused_.add(result);
    for (const auto& [entry, defects] : result.excuses) {
      ++result_.excused[entry];
    }
    if (result.shared) {
      shared_findings_.add({result.item, result.verdict.failure});
    }
    if (settings_.pinning) {
      result_.notes.witness(result);
    }
    kernel_audit_.note(result);
    counter_.add(result);
  }

  void report_findings() {
    std::ranges::transform(findings_.all(), std::back_inserter(report_.findings), record_of);
    std::ranges::transform(shared_findings_.all(), std::back_inserter(report_.shared), record_of);
  }

  void report_finding(const Finding& finding) {
    report_.findings.push_back(record_of(finding));
    shared_.stopping = shared_.stopping || settings_.fail_fast;
  }

  void audit_support() {
    if (const std::optional<Finding> lost = audit_.find_lost_support()) {
      report_finding(*lost);
      ++report_.tally.failed;
    }
    // An overload of which a case has run is there.
    if (std::optional unmet =
            report_.checks.empty() ? audit_.find_unmet_requirement() : std::nullopt) {
      report_unless_excused(*unmet);
    }
  }

  void report_unless_excused(Finding& missing) {
    const Excuses excuses = excuser_.excuse(missing.smallest);
    for (const auto& [entry, defects] : excuses) {
      ++result_.excused[entry];
    }
    if (excuses.empty()) {
      report_finding(missing);
      ++report_.tally.failed;
      result_.notes.fresh.push_back(entry_for_missing(missing));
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
      notes.offer = audit_.offer();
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
  CaseCounter counter_;
  SupportAudit audit_;
  KernelAudit kernel_audit_;
  Excuser excuser_;
  Findings findings_;
  Findings shared_findings_;
  ExcusedCases excused_;
};

}  // namespace

void run_overload(SharedRun& shared, Worker& worker, OverloadResult& result) {
  const auto start = std::chrono::steady_clock::now();
  OverloadRun(shared, worker, result).run();
  result.report.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace assay::conformance

#include "assay/conformance/overload_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "assay/conformance/expectations/excuses.h"
#include "assay/conformance/expectations/staleness.h"
#include "assay/conformance/expectations/writer.h"
#include "assay/conformance/report/describe.h"
#include "assay/opinfo/opinfo.h"
#include "assay/opinfo/samples/dtypes.h"
#include "assay/platform/interrupt.h"

namespace assay::conformance {
namespace {

constexpr std::size_t batch_size = 64;
constexpr std::int64_t huge_count = 1 << 24;

/// An overload that keeps killing workers is given up on: first in the dtype that does, then
/// wholly, and sooner if no case of it has passed.
constexpr double hang_weight = 50;
constexpr double expected_crash_weight = 0.1;
constexpr double losses_per_dtype = 100;
constexpr double losses_without_a_pass = 150;
constexpr double losses_per_overload = 250;

class OverloadRun {
 public:
  OverloadRun(SharedRun& shared, Worker& worker, OverloadResult& result)
      : shared_(shared),
        settings_(shared.settings),
        worker_(worker),
        result_(result),
        report_(result.report),
        schema_(*report_.schema),
        findings_(worker, settings_.expectations) {}

  void run() && {
    report_.kernel = worker_.kernel(schema_);
    if (report_.kernel.value_or(Kernel::native) != Kernel::native &&
        worker_.dtypes(schema_).empty()) {
      report_.kernel.reset();  // What it reaches only refuses.
    }
    if (settings_.native_only && report_.kernel.value_or(Kernel::native) != Kernel::native) {
      return;
    }
    try {
      run_cases(settings_.selection);
    } catch (...) {
      report_findings();
      throw;
    }
    report_findings();
    result_.only_hung = hangs_ > 0 && hangs_ == report_.tally.ran();
    if (!shared_.should_stop()) {
      check_support();
      clear_entries();
    }
    if (settings_.recording && !shared_.should_stop()) {
      record_expectations();
    }
  }

 private:
  /// To make the cases that a small backend lacks would take far longer than to run those it has.
  void count_lacking(const Selection& selection) {
    for (const Dtype dtype : opinfo::specified_dtypes(schema_)) {
      if (selection.dtypes.empty() || selection.dtypes.contains(dtype)) {
        count_case({Check::values, *opinfo::plain_call(schema_, dtype)}, Ending::unsupported);
      }
    }
  }

  void run_cases(const Selection& selection) {
    if (!report_.kernel && !settings_.cases) {
      count_lacking(selection);
      return;
    }
    const CaseSource source = settings_.cases ? settings_.cases : for_each_case;
    source(schema_, selection, [&](Case item) {
      const std::int64_t count = largest_count(item.call);
      if (const Expectation* entry = settings_.expectations.forbidding(item)) {
        result_.excused[entry] += counting_ ? 1 : 0;
        count_case(item, Ending::not_run);
      } else if (count > huge_count) {
        flush();
        const std::scoped_lock lock(shared_.one_huge_case);
        batch_.push_back(std::move(item));
        flush(1 + static_cast<double>(count) / (4 * huge_count));
      } else if (batch_.push_back(std::move(item)); batch_.size() == batch_size) {
        flush();
      }
      return !shared_.should_stop();
    });
    flush();
  }

  bool is_given_up(const Case& item) {
    return shared_.should_stop() ||
           all_losses_ >=
               (report_.tally.passed > 0 ? losses_per_overload : losses_without_a_pass) ||
           (all_losses_ > 0 && losses_[opinfo::dtype_of(item.call)] >= losses_per_dtype);
  }

  void flush(double patience = 1) {
    while (true) {
      std::erase_if(batch_, [&](const Case& item) {
        const bool given_up = is_given_up(item);
        if (given_up) {
          gave_up_ = true;
          count_case(item, Ending::not_run);
        }
        return given_up;
      });
      if (batch_.empty()) {
        return;
      }
      std::vector<std::string> ids;
      // Verdicts are lost with a worker, so where that keeps happening cases go one at a time.
      for (const Case& item :
           std::span(batch_).first(std::min(batch_.size(), all_losses_ > 0 ? 1 : batch_size))) {
        ids.push_back(to_id(item));
      }
      std::size_t done = 0;
      try {
        for (const Verdict& verdict : worker_.judge(ids, {.patience = patience})) {
          record(batch_[done], verdict);
          ++done;
        }
      } catch (const Interrupted&) {
        shared_.stopping = true;
      }
      batch_.erase(batch_.begin(), batch_.begin() + static_cast<std::ptrdiff_t>(done));
    }
  }

  void count_case(const Case& item, Ending ending) {
    if (!counting_) {
      return;
    }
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

  void record(const Case& item, const Verdict& verdict) {
    if (verdict.outcome == Outcome::failed) {
      record_failure({item, verdict.failure});
    } else if (verdict.outcome != Outcome::inapplicable) {
      count_case(item, verdict.outcome == Outcome::passed ? Ending::passed : Ending::unsupported);
    }
    if (counting_ && verdict.error.ulps >= 0 && std::isfinite(verdict.error.ulps)) {
      double& worst = report_.worst_ulps[verdict.error.dtype];
      worst = std::max(worst, std::round(verdict.error.ulps * 100.0) / 100);
    }
  }

  void record_failure(Failed failed) {
    const bool excused = excuse(failed);
    if (!excused) {
      findings_.add(failed);
    }
    count_case(failed.item, excused ? Ending::expected : Ending::failed);
    // What is being recorded will be expected next time, and must then get no further than now.
    const double crash_weight = excused || settings_.recording ? expected_crash_weight : 1;
    const Symptom symptom = failed.failure.symptom;
    const double loss = symptom == Symptom::timeout ? hang_weight
                        : symptom == Symptom::crash ? crash_weight
                                                    : 0;
    hangs_ += symptom == Symptom::timeout && !excused ? 1 : 0;
    losses_[opinfo::dtype_of(failed.item.call)] += loss;
    all_losses_ += loss;
  }

  bool excuse(Failed& failed) {
    const std::vector entries = excuses_for(failed, settings_.expectations, worker_);
    for (const Expectation* entry : entries) {
      result_.excused[entry] += counting_ ? 1 : 0;
    }
    return !entries.empty();
  }

  void report_findings() {
    std::ranges::transform(findings_.all(), std::back_inserter(report_.findings), record_of);
  }

  const Offer& offer() {
    if (!offer_) {
      offer_ = offer_of(schema_, worker_);
    }
    return *offer_;
  }

  /// The plainest call stands for the overload.
  Finding missing(std::string message, std::set<Dtype> dtypes) const {
    const Case item{Check::values, *opinfo::plain_call(schema_, opinfo::usual_dtype(schema_))};
    return {.smallest = Failed{item, {Symptom::missing, std::move(message)}},
            .dtypes = std::move(dtypes),
            .cases = 1,
            .first_id = to_id(item)};
  }

  void report_missing(const Finding& finding) {
    report_.findings.push_back(record_of(finding));
    ++report_.tally.failed;
    shared_.stopping = shared_.stopping || settings_.fail_fast;
  }

  void check_support() {
    const Expectations& expectations = settings_.expectations;
    if (result_.only_hung) {
      return;  // Asking would cost more time-outs.
    }
    if (const auto row = expectations.supported.find(&schema_);
        row != expectations.supported.end()) {
      const Offer lost = lost_support(row->second.value, offer(), settings_.selection);
      if (!lost.empty()) {
        report_missing(missing(fmt::format("lost support for {}, which {}:{} lists", lost.words(),
                                           expectations.file, row->second.line),
                               lost.dtypes));
      }
    }
    const bool required = settings_.required == Required::all ||
                          (settings_.required == Required::core && schema_.core);
    if (required && report_.checks.empty() && offer().dtypes.empty()) {
      const std::vector<Dtype> dtypes = opinfo::specified_dtypes(schema_);
      Finding finding = missing("this overload is required, but the backend has it in no dtype",
                                {dtypes.begin(), dtypes.end()});
      if (excuse(finding.smallest)) {
        ++report_.tally.expected;
      } else {
        report_missing(finding);
        required_but_missing_ = std::move(finding);
      }
    }
  }

  void clear_entries() {
    for (const Expectation& entry : settings_.expectations.entries) {
      if (!gave_up_ && entry.overloads.contains(&schema_) && !result_.excused.contains(&entry) &&
          overloads_to_clear(entry, settings_) > 0 && is_clear(entry, schema_, worker_)) {
        result_.cleared.insert(&entry);
      }
    }
  }

  void record_expectations() {
    counting_ = false;
    // An entry must hold no accident of one seed, or of the few cases of `smoke`.
    if (Selection further = settings_.selection;
        !findings_.all().empty() && further.level != Level::deep) {
      further.level = Level::standard;
      ++further.seed;
      run_cases(further);
    }
    std::erase_if(result_.cleared,
                  [&](const Expectation* entry) { return result_.excused.contains(entry); });
    // A backend that only hangs cannot be asked, so it keeps what it was known to have.
    result_.offer = result_.only_hung ? std::nullopt : std::optional(offer());
    for (const Finding& finding : findings_.all()) {
      result_.entries.push_back(
          entry_for(finding, suspect_dtypes(finding, result_.offer.value_or(Offer()), worker_)));
    }
    if (required_but_missing_) {
      result_.entries.push_back(entry_for(*required_but_missing_, {}));
    }
  }

  SharedRun& shared_;
  const RunSettings& settings_;
  Worker& worker_;
  OverloadResult& result_;
  OverloadReport& report_;
  const Schema& schema_;
  Findings findings_;
  std::optional<Finding> required_but_missing_;
  std::optional<Offer> offer_;
  std::vector<Case> batch_;
  std::map<Dtype, double> losses_;
  double all_losses_ = 0;
  std::int64_t hangs_ = 0;
  bool gave_up_ = false;

  bool counting_ = true;  ///< False for the cases that only serve the recording.
};

}  // namespace

bool SharedRun::should_stop() const { return stopping || interrupted(); }

void run_overload(SharedRun& shared, Worker& worker, OverloadResult& result) {
  OverloadRun(shared, worker, result).run();
}

}  // namespace assay::conformance

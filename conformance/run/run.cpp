#include "assay/conformance/run/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "assay/conformance/report/text.h"
#include "assay/conformance/run/recording.h"
#include "assay/conformance/run/staleness.h"
#include "assay/platform/interrupt.h"
#include "assay/platform/names.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

/// A backend that has hung throughout so many overloads, and answered in none, is given up on.
constexpr int max_hung_overloads = 3;

class Run {
 public:
  Run(const RunSettings& settings, const Observer& observer)
      : settings_(settings), observer_(observer), shared_{settings} {
    for (const Schema* schema : settings.overloads_of_shard()) {
      results_.push_back({{schema}});
    }
  }

  RunResult run(Worker& first) && {
    const auto asked = std::chrono::steady_clock::now();
    try {
      greet(first.greeting());
      greet_baseline(first.baseline());
    } catch (const Interrupted&) {
      shared_.stopping = true;
    }
    const auto start = std::chrono::steady_clock::now();
    worker_start_ = start - asked;
    if (!broken_) {
      share_out(first, std::bind_front(&Run::run_one, this));
    }
    report_.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    note_shortfalls();
    const auto can_record = [&] { return settings_.recording && report_.complete && !broken_; };
    if (can_record()) {
      quiet_seeds_ = quiet_seeds_by_family(results_);
      share_out(first, std::bind_front(&Run::record_one, this));
      note_shortfalls();
    }
    if (interrupted()) {
      stop("it was interrupted", std::make_exception_ptr(Interrupted()));
    } else if (shared_.stopping) {
      stop("--fail-fast ended it at the first finding");
    }
    gather();
    std::optional update =
        can_record() ? std::optional(update_from(results_, report_, settings_)) : std::nullopt;
    return {std::move(report_), std::move(update), error_};
  }

 private:
  using Task = std::function<void(Worker&, OverloadResult&)>;

  void greet(const Greeting& greeting) {
    BackendInfo& backend = report_.backend = greeting.info;
    for (std::string* text : {&backend.name, &backend.version, &backend.device}) {
      *text = printable(*text);
    }
    broken_ = !greeting.preflight_failure.empty();
    if (broken_) {
      report_.general.push_back(
          {.id = "preflight",
           .check = "preflight",
           .message = printable(greeting.preflight_failure) + "\nso no case ran"});
    }
    const Expectations& expectations = settings_.expectations;
    for (const auto& [line, what] : expectations.declarations.lost_by(backend)) {
      FindingRecord& finding = report_.general.emplace_back();
      finding.id = finding.check = "capabilities";
      finding.symptom = Symptom::missing;
      finding.message = printable(
          fmt::format("lost support for {}, which {}:{} lists", what, expectations.file, line));
    }
  }

  void greet_baseline(Worker* baseline) try {
    if (baseline == nullptr) {
      return;
    }
    const Greeting& greeting = baseline->greeting();
    if (!greeting.preflight_failure.empty()) {
      throw UserError("{}", greeting.preflight_failure);
    }
    report_.baseline = printable(greeting.info.title());
  } catch (const Interrupted&) {
    throw;
  } catch (const UserError& error) {
    throw UserError("the baseline: {}", error.what());
  }

  /// The first reason stands.
  void stop(std::string_view reason, const std::exception_ptr& error = nullptr) {
    shared_.stopping = true;
    error_ = error_ ? error_ : error;
    if (std::exchange(report_.complete, false)) {
      report_.stopped_because = printable(reason);
    }
  }

  void note_shortfalls() {
    std::vector<std::string_view> shortfalls;
    for (const OverloadResult& result : results_) {
      if (!result.shortfall.empty()) {
        shortfalls.push_back(result.shortfall);
      }
    }
    if (!shortfalls.empty() && !shared_.should_stop()) {
      const std::size_t others = shortfalls.size() - 1;
      stop(
          fmt::format("{}{}", shortfalls.front(),
                      others == 0 ? "" : ", and on cases of " + counted(others, "other overload")));
    }
  }

  void record_one(Worker& worker, OverloadResult& result) {
    const auto seeds = quiet_seeds_.find(result.report.schema->family);
    record_overload(shared_, worker, result, seeds == quiet_seeds_.end() ? 0 : seeds->second);
  }

  void run_one(Worker& worker, OverloadResult& result) {
    run_overload(shared_, worker, result);
    const std::scoped_lock lock(mutex_);
    if (observer_) {
      observer_(result.report);
    }
    hung_ += result.only_hung ? 1 : 0;
    answered_ = answered_ || (!result.only_hung && result.report.tally.ran() > 0);
    if (hung_ >= max_hung_overloads && !answered_) {
      stop("the backend has hung on every case so far; --op can leave those overloads out");
    }
  }

  void work(Worker& worker, const Task& task) {
    const auto own_overloads = [&] {
      for (std::size_t i = next_++; i < results_.size() && !shared_.should_stop(); i = next_++) {
        // Or this overload would take the blame for a crash that an earlier one has caused.
        worker.restart_if_suspect();
        task(worker, results_[i]);
      }
    };
    stop_at_error(own_overloads);
    stop_at_error([&] { shared_.pool.retire_and_help(worker); });
  }

  void stop_at_error(const std::function<void()>& step) {
    try {
      step();
    } catch (const Interrupted&) {
      shared_.stopping = true;
    } catch (const std::exception& error) {
      const std::scoped_lock lock(mutex_);
      stop(error.what(), std::current_exception());
    }
  }

  /// Hands the overloads out to the jobs, of which the calling thread is the first.
  void share_out(Worker& first, const Task& task) {
    next_ = 0;
    const int most = settings_.worker.in_process != nullptr ? 1 : report_.backend.max_workers;
    const int jobs = most > 0 ? std::min(settings_.jobs, most) : settings_.jobs;
    shared_.pool.begin(jobs, worker_start_);
    std::vector<std::jthread> threads;
    for (int job = 1; job < jobs; ++job) {
      threads.emplace_back([this, &task] {
        Worker worker(settings_.worker);
        work(worker, task);
      });
    }
    work(first, task);
  }

  void gather() {
    report_.backend_flags = printable(settings_.worker.backend.flags());
    if (!settings_.worker.limits.empty()) {
      report_.backend_flags += printable(" --expect " + shell_quote(settings_.expectations.file));
    }
    report_.shard = settings_.shard;
    report_.expectations_file = printable(settings_.expectations.file);
    for (const Expectation& entry : settings_.expectations.entries) {
      report_.entries.push_back({.line = entry.line,
                                 .heading = printable(entry.heading),
                                 .reason = printable(entry.reason),
                                 .runs = entry.runs,
                                 .to_clear = overloads_to_clear(entry, settings_)});
    }
    const auto record_of = [&](const Expectation* entry) -> EntryRecord& {
      return report_.entries[entry - settings_.expectations.entries.data()];
    };
    for (const OverloadResult& result : results_) {
      report_.overloads.push_back(result.report);
      for (const auto& [entry, cases] : result.excused) {
        record_of(entry).cases += cases;
      }
      for (const Expectation* entry : result.cleared) {
        ++record_of(entry).cleared;
      }
    }
  }

  const RunSettings& settings_;
  const Observer& observer_;
  SharedRun shared_;
  std::vector<OverloadResult> results_;
  std::map<std::string, int> quiet_seeds_;
  std::atomic<std::size_t> next_ = 0;
  std::chrono::steady_clock::duration worker_start_ = {};
  std::mutex mutex_;  ///< Guards what follows while the jobs run.
  RunReport report_;
  std::exception_ptr error_;
  bool broken_ = false;  ///< The preflight failed.
  bool answered_ = false;
  int hung_ = 0;
};

}  // namespace

RunResult run(const RunSettings& settings, const Observer& observer) {
  Worker first(settings.worker);
  return run(settings, first, observer);
}

RunResult run(const RunSettings& settings, Worker& first, const Observer& observer) {
  for (const Schema* schema : settings.overloads) {
    if (schema->added && settings.worker.in_process == nullptr &&
        !settings.worker.backend.kernels) {
      throw UserError("{} is registered in this process only, so no worker can judge it",
                      schema->name);
    }
  }
  return Run(settings, observer).run(first);
}

}  // namespace assay::conformance

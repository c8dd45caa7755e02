#include "assay/perf/bench/command.h"

#include <algorithm>
#include <deque>

#include "assay/perf/bench/traced_report.h"
#include "assay/perf/bench/warm_heap.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/names.h"

namespace assay::perf {
namespace {

using conformance::Outcome;
using conformance::Worker;

void check_globs(const std::vector<std::string>& globs) {
  std::vector<std::string> names;
  for (const Workload& workload : standard_workloads(false)) {
    names.push_back(workload.name);
  }
  for (const std::string& glob : globs) {
    if (std::ranges::none_of(names, [&](const auto& name) { return glob_match(glob, name); })) {
      throw UserError("{}", unknown_name("case", glob, names));
    }
  }
}

bool is_selected(const Workload& workload, const std::vector<std::string>& globs) {
  return globs.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
           return glob_match(glob, workload.name);
         });
}

/// The backends' workers, and a report that names them and has no rows yet.
struct Contest {
  explicit Contest(const BenchOptions& options) {
    report.threads = options.threads > 0 ? options.threads : available_cores();
    // What the user's environment says must not differ from what is reported.
    for (const char* name : {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"}) {
      ::setenv(name, std::to_string(report.threads).c_str(), 1);
    }
    keep_worker_heaps_warm();
    for (const conformance::BackendSpec& spec : {options.backend, options.vs}) {
      if (!spec.name.empty()) {
        conformance::WorkerSettings settings = options.worker;
        settings.backend = spec;
        workers.push_back(&owned.emplace_back(std::move(settings)));
        report.backends.push_back(workers.back()->greeting().info);
      }
    }
  }

  std::deque<Worker> owned;
  std::vector<Worker*> workers;
  BenchReport report;
};

std::vector<BenchRow> bench_standard(const BenchOptions& options) {
  check_globs(options.cases);
  Contest contest(options);
  BenchReport& report = contest.report;
  const bool accelerators = std::ranges::none_of(
      report.backends, [](const auto& backend) { return backend.device == "cpu"; });
  const std::vector<Workload> workloads = standard_workloads(accelerators);
  print_heading(stdout, report);
  for (const Workload& workload : workloads) {
    const bool is_copy = &workload == workloads.data();
    const bool selected = is_selected(workload, options.cases);
    if (!selected && !is_copy) {
      continue;
    }
    BenchRow row{workload.name, workload.bytes(),
                 measure(workload, contest.workers, options.repetitions)};
    if (is_copy) {
      report.copy_bandwidth = row.best_bandwidth();
    }
    if (selected) {
      print_row(stdout, report, report.rows.emplace_back(std::move(row)));
    }
  }
  print_summary(stdout, report);
  if (!options.json.empty()) {
    write_file(options.json, bench_json(report));
  }
  return report.rows;
}

std::vector<BenchRow> bench_traces(const BenchOptions& options) {
  const conformance::trace::Replay replay = conformance::trace::plan_replay(
      options.traces, conformance::select_overloads(options.cases), {});
  const Contest contest(options);
  const TracedBench bench = measure_trace(replay, contest.workers, options.repetitions);
  print_traced(stdout, contest.report, bench);
  if (!options.json.empty()) {
    write_file(options.json, traced_json(contest.report, bench));
  }
  return {bench.rows.begin(), bench.rows.end()};
}

}  // namespace

int bench_command(const BenchOptions& options) {
  if (!options.json.empty()) {
    check_writable(options.json);
  }
  bool timed = false;
  for (const BenchRow& row :
       options.traces.empty() ? bench_standard(options) : bench_traces(options)) {
    for (const Measurement& side : row.sides) {
      if (side.verdict.outcome == Outcome::failed) {
        return 1;
      }
    }
    timed = timed || row.sides.front().is_timed();
  }
  if (!timed) {
    throw UserError("no case ran: the backend supports none of those that were selected");
  }
  return 0;
}

}  // namespace assay::perf

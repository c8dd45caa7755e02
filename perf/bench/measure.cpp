#include "assay/perf/bench/measure.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "assay/perf/bench/warm_heap.h"

namespace assay::perf {
namespace {

using conformance::Outcome;
using conformance::Worker;

constexpr double seconds_per_repetition = 0.1;

double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - below);
}

/// A benchmark's name is its backend's place among the measurements.
class Collector : public benchmark::BenchmarkReporter {
 public:
  explicit Collector(std::vector<Measurement>& measurements) : measurements_(measurements) {}

  bool ReportContext(const Context&) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      Measurement& measurement = measurements_[std::stoul(run.run_name.function_name)];
      if (run.run_type == Run::RT_Iteration && measurement.verdict.outcome == Outcome::passed) {
        measurement.seconds.push_back(run.real_accumulated_time / run.iterations);
      }
    }
  }

 private:
  std::vector<Measurement>& measurements_;
};

void interleave_repetitions() {
  static std::string program = "assay";
  std::string flag = "--benchmark_enable_random_interleaving=true";
  std::array words = {program.data(), flag.data()};
  int count = words.size();
  benchmark::Initialize(&count, words.data());
}

}  // namespace

double Measurement::median() const { return quantile(seconds, 0.5); }

double Measurement::spread() const {
  return (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / median();
}

std::vector<Measurement> measure(const Workload& workload, std::span<Worker* const> workers,
                                 int repetitions) {
  std::vector<Measurement> measurements(workers.size());
  std::exception_ptr error;  // None may pass through Google Benchmark.
  const auto run = [&](benchmark::State& state, std::size_t side) {
    Worker::Timing timing{measurements[side].verdict, seconds_per_repetition};
    while (state.KeepRunningBatch(state.max_iterations)) {
      try {
        if (!error && timing.verdict.outcome == Outcome::passed) {
          timing = workers[side]->time(workload.id, state.max_iterations);
        }
      } catch (...) {
        error = std::current_exception();
      }
      state.SetIterationTime(timing.seconds);
    }
    measurements[side].verdict = timing.verdict;
  };
  interleave_repetitions();
  benchmark::ClearRegisteredBenchmarks();
  bool any = false;
  for (std::size_t side = 0; side < workers.size(); ++side) {
    measurements[side].verdict = warm_up(*workers[side], workload.id).verdict;
    if (measurements[side].verdict.outcome == Outcome::passed) {
      benchmark::RegisterBenchmark(std::to_string(side).c_str(), run, side)
          ->UseManualTime()
          ->MinTime(seconds_per_repetition)
          ->Repetitions(repetitions);
      any = true;
    }
  }
  if (any) {
    Collector collector(measurements);
    benchmark::RunSpecifiedBenchmarks(&collector, ".");
  }
  if (error) {
    std::rethrow_exception(error);
  }
  for (Measurement& measurement : measurements) {
    std::ranges::sort(measurement.seconds);
  }
  return measurements;
}

}  // namespace assay::perf

// `assay bench --trace`: times a model's distinct calls, and weights each by how often it is made.
#pragma once

#include "assay/conformance/trace/replay.h"
#include "assay/perf/bench/report.h"

namespace assay::perf {

/// Its name is the id of its case.
struct TracedRow : BenchRow {
  const conformance::trace::SizedCall* call = nullptr;
  std::int64_t calls = 0;

  /// On every side.
  bool is_timed() const;
  bool is_scaled() const { return call->treatment == conformance::trace::Treatment::scaled; }
  /// Count times median, or 0 unless it is timed.
  double seconds(std::size_t side) const;
};

struct TracedBench {
  std::vector<TracedRow> rows;  ///< The dearest in all first.
  /// The events that are in no total, apart from those that they enclose.
  std::vector<conformance::trace::Count> left_out;

  double total_seconds(std::size_t side) const;
};

/// Only the outermost calls are timed, so that no work counts twice. Where one has no call, or is
/// a composite that a backend lacks, the calls inside it are timed. The replay must outlive the
/// result.
TracedBench measure_trace(const conformance::trace::Replay& replay,
                          std::span<conformance::Worker* const> workers, int repetitions);

}  // namespace assay::perf

// The part of a run that one worker does for one overload. It depends on no other overload, which
// is why shards merge exactly.
#pragma once

#include <atomic>
#include <mutex>

#include "assay/conformance/run.h"

namespace assay::conformance {

/// What the threads of a run share.
struct SharedRun {
  const RunSettings& settings;
  std::atomic<bool> stopping = false;
  std::mutex one_huge_case;

  bool should_stop() const;
};

struct OverloadResult {
  OverloadReport report;
  std::map<const Expectation*, std::int64_t> excused;  ///< Cases, by the entry for them.
  std::set<const Expectation*> cleared;  ///< The entries that no longer fail in this overload.
  bool only_hung = false;                ///< It was given up on without one answer.

  // When recording:
  std::vector<Expectation> entries;
  std::optional<Offer> offer;
};

/// What is counted stays in `result` if this throws.
void run_overload(SharedRun& shared, Worker& worker, OverloadResult& result);

}  // namespace assay::conformance

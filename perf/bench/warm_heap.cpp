#include "assay/perf/bench/warm_heap.h"

#include <algorithm>
#include <cstdlib>
#include <string>

namespace assay::perf {
namespace {

/// glibc reuses an aligned block only once its cache of the scraps cut off such blocks is full,
/// which takes about nine calls.
constexpr double calls_until_heap_settles = 16;
constexpr double most_seconds = 0.5;

}  // namespace

void keep_worker_heaps_warm() {
  // No block gets a mapping of its own, and the heap is trimmed only when 1 TiB of it is free.
  std::string tunables = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x10000000000";
  // Of two values for one tunable, glibc takes the later.
  if (const char* const own = std::getenv("GLIBC_TUNABLES"); own != nullptr && *own != '\0') {
    (tunables += ':') += own;
  }
  ::setenv("GLIBC_TUNABLES", tunables.c_str(), 1);
}

conformance::Worker::Timing warm_up(conformance::Worker& worker, const std::string& id) {
  conformance::Worker::Timing timing = worker.time(id, 1);
  const auto calls =
      static_cast<std::int64_t>(std::min(calls_until_heap_settles, most_seconds / timing.seconds));
  if (timing.verdict.outcome == conformance::Outcome::passed && calls > 0) {
    timing = worker.time(id, calls);
    timing.seconds /= static_cast<double>(calls);
  }
  return timing;
}

}  // namespace assay::perf

// Keeps the cost of fresh memory out of a comparison of kernels.
#pragma once

#include "assay/conformance/worker/worker.h"

namespace assay::perf {

/// Makes the processes that start from now on keep the memory that they free. By default glibc
/// hands a large block back to the system, so a backend with no cache of its own pays a page fault
/// for each 4 KiB of each result, which can take several times as long as the kernel.
///
/// What the user has put in GLIBC_TUNABLES takes precedence. Call it before any thread starts.
void keep_worker_heaps_warm();

/// Checks the case, and calls it until the worker's heap has stopped growing or half a second is
/// spent. Returns the verdict and the time of one call.
conformance::Worker::Timing warm_up(conformance::Worker& worker, const std::string& id);

}  // namespace assay::perf

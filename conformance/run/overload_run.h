// The part of a run that one worker does for one overload. It depends on no other overload, which
// is why shards merge exactly.
#pragma once

#include "assay/conformance/run/overload_result.h"

namespace assay::conformance {

/// What is counted stays in `result` if this throws.
void run_overload(SharedRun& shared, Worker& worker, OverloadResult& result);

}  // namespace assay::conformance

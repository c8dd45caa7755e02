// Decides how much of a recorded call can be afforded.
#pragma once

#include "assay/conformance/trace/coverage.h"
#include "assay/opinfo/call/call.h"

namespace assay::conformance::trace {

struct SizedCall {
  opinfo::Call call;  ///< Valid, and with suitable values.
  Treatment treatment = Treatment::whole;
  double cost = 0;  ///< As a Rehearsal counts it.
};

/// Fills the call, and scales it down if a backend would take long even to make it. Throws Skipped
/// if it is not valid, too large to allocate, or cannot be made smaller.
SizedCall size_call(const opinfo::Call& call);

}  // namespace assay::conformance::trace

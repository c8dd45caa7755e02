// Gives a recorded call's tensors values that suit its operator. The roles of its parameters say
// which rules they keep, the oracle what it takes, and the family's own samples what its domain is.
#pragma once

#include <optional>

#include "assay/opinfo/call/call.h"

namespace assay::conformance::trace {

/// Indices reach all that they may, and pointwise operands lie in the operator's domain. If no
/// values make the call valid, it gets any. Throws TooLarge if an id could not list them.
opinfo::Call with_suitable_values(opinfo::Call call);

// These take a call that has suitable values.

/// With the values at which the family checks its own gradients.
opinfo::Call with_smooth_values(opinfo::Call call);

/// With small whole numbers. Their sums are exact, so one missing term in a million still shows.
/// Empty if the call has no tensor that is free to take them.
std::optional<opinfo::Call> with_whole_values(opinfo::Call call);

}  // namespace assay::conformance::trace

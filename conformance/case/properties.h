// What can be said of a call without its oracle.
#pragma once

#include "assay/opinfo/call/call.h"

namespace assay::conformance {

bool takes_tensor(const Schema& schema);

/// Whether any two of its tensors lie on one buffer.
bool shares_memory(const opinfo::Call& call);

/// An ordinary call has elements and one dtype, so that no shortcut of a kernel can serve it.
bool is_ordinary(const opinfo::Call& call);

/// A call that PyTorch does not promise to get right, and so is run only on request: an operator
/// that is not pointwise writes into one of its own operands.
bool is_advisory(const opinfo::Call& call);

/// The elements of the call's largest tensor.
std::int64_t largest_count(const opinfo::Call& call);

}  // namespace assay::conformance

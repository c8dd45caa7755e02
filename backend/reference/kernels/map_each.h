// The multi-tensor loop behind _foreach_ operators that share their other operands.
#pragma once

#include <span>

#include "assay/reference/kernels/map.h"

namespace assay::reference {

/// Evaluates `expression` with each of the leading `members` in turn as its first operand, for as
/// long as they promote as the first does. The other operands are numbers or 0-dim tensors, and
/// are converted once. Results go to `results`, or in place if that is empty.
/// Returns how many members were done, at least one.
std::size_t map_each(Expression expression, TensorList members, std::span<Tensor> results);

}  // namespace assay::reference

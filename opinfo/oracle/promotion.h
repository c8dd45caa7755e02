// PyTorch's type promotion, with float32 as the default floating dtype.
#pragma once

#include <initializer_list>

#include "assay/opinfo/oracle/arguments.h"

namespace assay::opinfo {

using Operands = std::initializer_list<const Operand*>;

/// The narrowest dtype for values of both.
Dtype promote(Dtype a, Dtype b);

/// The dtype that operands are computed in. 0-dim tensors count only if they are of a higher
/// category than those with dimensions, and plain numbers only if they are higher still.
Dtype common_dtype(Operands operands);

/// The dtype itself if it is inexact, else float32.
Dtype inexact_dtype(Dtype dtype);

/// Whether a result may be stored into a tensor of another dtype.
bool can_cast(Dtype from, Dtype to);

/// Whether its finite parts are within the dtype's range.
bool fits(const Number& number, Dtype dtype);
/// False for a plain number beyond the dtype's range, which a backend may refuse.
bool fits(const Operand& operand, Dtype dtype);

}  // namespace assay::opinfo

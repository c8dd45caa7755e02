// How each dtype stores a number. For a complex dtype, these deal with one of its two parts.
#pragma once

#include <cstddef>

#include "assay/client/tensor.h"

namespace assay::client {

inline int parts_of(Dtype dtype) { return category(dtype) == Category::complex ? 2 : 1; }

Real load(Dtype dtype, const std::byte* source);

/// Floating types round to nearest even. Integers are truncated and wrap; NaN becomes 0.
void store(Dtype dtype, Real value, std::byte* target);

/// What `dtype` makes of the value.
Real rounded(Dtype dtype, Real value);

}  // namespace assay::client

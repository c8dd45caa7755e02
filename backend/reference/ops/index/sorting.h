#pragma once

#include "assay/reference/core/tensor.h"

namespace assay::reference::ops {

/// The indices of the first `count` elements in order along `dim`, as a contiguous tensor. Equal
/// elements keep their order.
Tensor sorting_indices(const Tensor& self, int dim, bool descending, std::int64_t count);

}  // namespace assay::reference::ops

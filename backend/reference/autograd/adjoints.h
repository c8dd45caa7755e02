// Differentiable building blocks that several derivative formulas share.
#pragma once

#include "assay/reference/core/geometry.h"
#include "assay/reference/core/tensor.h"

namespace assay::reference {

class ReducedDims;

/// The tensor itself unless it is complex.
Tensor conj(const Tensor& tensor);

/// The tensor itself if it has this dtype. A number becomes a 0-dim tensor, and so stays in it.
Tensor to(const Tensor& tensor, Dtype dtype);

/// Undoes broadcasting from `sizes`.
Tensor sum_to_size(const Tensor& gradient, IntList sizes);

/// Spreads the gradient of a reduction over its input's `sizes`.
Tensor unreduce(const Tensor& gradient, IntList sizes, ReducedDims dims);

/// Zeros of `sizes`, with the gradient from `start` on in dimension `dim`.
Tensor narrow_adjoint(const Tensor& gradient, IntList sizes, std::int64_t dim, std::int64_t start);

/// Turns the gradient of one geometry into that of another on the same storage. Elements of `from`
/// that share an address add up; those of `to` divide their address's gradient evenly.
Tensor as_strided_adjoint(const Tensor& gradient, const Geometry& from, const Geometry& to);

/// The gradient of `whole`, zeroed where `hole` lies in the same storage.
Tensor without_region(const Tensor& gradient, const Geometry& whole, const Geometry& hole);

}  // namespace assay::reference

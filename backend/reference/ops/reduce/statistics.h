#pragma once

#include <vector>

#include "assay/reference/core/tensor.h"

namespace assay::reference::ops {

// Reductions of several steps. They are made of other operators, in float32 for the half types.

using OptionalDims = std::optional<IntList>;

enum class Spread : bool { variance, standard_deviation };

Tensor spread_of(const Tensor& self, OptionalDims dims, const Scalar& correction, bool keepdim,
                 Spread spread);

/// One for each of the tensors, of which there is at least one.
std::vector<Tensor> vector_norms_of(TensorList tensors, const Scalar& order, OptionalDims dims,
                                    bool keepdim, std::optional<Dtype> dtype);

Tensor log_sum_exp_of(const Tensor& self, IntList dims, bool keepdim);

}  // namespace assay::reference::ops

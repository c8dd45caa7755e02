// The backward operators of batch, group and layer normalization.
#pragma once

#include "assay/opinfo/patterns/normalization.h"

namespace assay::opinfo {

/// The gradients for input, weight and bias, as far as `output_mask` asks for them.
Meta normalization_backward_meta(const Arguments& arguments, const Normalization& norm);

/// Statistics that a forward pass has saved. Their derivatives by the input are those that computed
/// ones would have, which is how PyTorch differentiates a backward operator.
Statistics saved_statistics(const Normalization& norm, const Array& mean, const Array& rstd);

/// `fixed` statistics did not come from the input.
Expected normalization_gradients(const Arguments& arguments, const Normalization& norm,
                                 const Statistics& statistics, bool fixed = false);

}  // namespace assay::opinfo

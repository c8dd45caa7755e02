#pragma once

#include "assay/reference/dispatch/family.h"
#include "assay/reference/ops/reduce/statistics.h"

namespace assay::reference::ops {

struct LinalgVectorNorm : Family {
  static constexpr DtypeSet dtypes = floating_dtypes;
  static constexpr bool casts_to_out = false;

  static Tensor compose(const Tensor& self, const Scalar& order, OptionalDims dims, bool keepdim,
                        std::optional<Dtype> dtype) {
    return vector_norms_of({&self, 1}, order, dims, keepdim, dtype)[0];
  }
};

}  // namespace assay::reference::ops

#pragma once

#include "assay/reference/dispatch/family.h"
#include "assay/reference/ops/index/places.h"
#include "assay/reference/ops/index/sorting.h"

namespace assay::reference::ops {

/// Always stable.
struct Sort : Family {
  static constexpr DtypeSet dtypes = ordered_dtypes;
  static constexpr bool casts_to_out = false;

  static std::array<Tensor, 2> compose(const Tensor& self, std::int64_t dim, bool descending) {
    const int axis = wrap_dim(dim, self.rank());
    const Tensor indices = sorting_indices(self, axis, descending, indexed_size(self, axis));
    return {gather(self, axis, indices), indices};
  }

  static std::array<Tensor, 2> compose(const Tensor& self, std::optional<bool> /*stable*/,
                                       std::int64_t dim, bool descending) {
    return compose(self, dim, descending);
  }
};

}  // namespace assay::reference::ops

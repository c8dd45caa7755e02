#pragma once

#include "assay/reference/dispatch/family.h"
#include "assay/reference/ops/index/places.h"
#include "assay/reference/ops/index/sorting.h"

namespace assay::reference::ops {

/// Always sorted.
struct Topk : Family {
  static constexpr DtypeSet dtypes = ordered_dtypes;
  static constexpr bool casts_to_out = false;

  static std::array<Tensor, 2> compose(const Tensor& self, std::int64_t k, std::int64_t dim,
                                       bool largest, bool /*sorted*/) {
    const int axis = wrap_dim(dim, self.rank());
    if (k < 0 || k > indexed_size(self, axis)) {
      refuse("k = {} is out of range for size {} of dimension {}", k, indexed_size(self, axis),
             axis);
    }
    const Tensor indices = sorting_indices(self, axis, largest, k);
    return {gather(self, axis, indices), indices};
  }
};

}  // namespace assay::reference::ops

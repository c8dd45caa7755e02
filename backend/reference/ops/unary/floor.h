#pragma once

#include "assay/reference/ops/unary/rounding.h"

namespace assay::reference::ops {

struct Floor : Rounding<Floor> {
  template <class T>
  ASSAY_HOST_DEVICE static T whole(T x) {
    return std::floor(x);
  }
};

}  // namespace assay::reference::ops

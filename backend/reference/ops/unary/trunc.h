#pragma once

#include "assay/reference/ops/unary/rounding.h"

namespace assay::reference::ops {

struct Trunc : Rounding<Trunc> {
  template <class T>
  ASSAY_HOST_DEVICE static T whole(T x) {
    return std::trunc(x);
  }
};

}  // namespace assay::reference::ops

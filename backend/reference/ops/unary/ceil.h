#pragma once

#include "assay/reference/ops/unary/rounding.h"

namespace assay::reference::ops {

struct Ceil : Rounding<Ceil> {
  template <class T>
  ASSAY_HOST_DEVICE static T whole(T x) {
    return std::ceil(x);
  }
};

}  // namespace assay::reference::ops

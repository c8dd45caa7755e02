#pragma once

#include "assay/reference/core/driver.h"
#include "assay/reference/kernels/math.h"

namespace assay::reference {

/// What a scatter leaves where `old` was. `T` is a real compute type. A NaN wins a comparison.
template <class T>
ASSAY_HOST_DEVICE T combined(Combine how, T old, T next) {
  if (how == Combine::add || how == Combine::multiply) {
    return how == Combine::add ? math::plus(old, next) : math::times(old, next);
  }
  const bool beyond = how == Combine::greatest ? next > old : next < old;
  return beyond || next != next ? next : old;  // NOLINT(misc-redundant-expression): tests for NaN.
}

}  // namespace assay::reference

#pragma once

#include "assay/reference/dispatch/family.h"

namespace assay::reference::ops {

/// The base of the families that round to a whole number, with `Self::whole`.
template <class Self>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): kernels make one, as the functor.
struct Rounding : Pointwise<Rounding<Self>> {
  static constexpr DtypeSet dtypes = real_dtypes;
  static constexpr bool casts_to_out = false;

  template <class T>
  ASSAY_HOST_DEVICE T operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return x;
    } else {
      return Self::whole(x);
    }
  }

  static void derive(Tape&, const Tensor&, std::int64_t /*decimals*/ = 0) {}
};

}  // namespace assay::reference::ops

#pragma once

#include "assay/reference/ops/unary/rounding.h"

namespace assay::reference::ops {

/// To a multiple of 1 / scale. A number that overflows on the way has no such digits to lose.
struct RoundFraction : Functor {
  static constexpr DtypeSet dtypes = floating_dtypes;
  static constexpr bool casts_to_out = false;
  static constexpr int coefficients = 1;

  template <class T>
  ASSAY_HOST_DEVICE T operator()(T x, T scale) const {
    const T scaled = x * scale;
    return std::isfinite(scaled) ? std::rint(scaled) / scale : x;
  }
};

/// To a multiple of the scale, which may have overflowed.
struct RoundWhole : RoundFraction {
  template <class T>
  ASSAY_HOST_DEVICE T operator()(T x, T scale) const {
    const T count = std::rint(x / scale);
    return count == 0 ? count : std::isinf(x) ? x : count * scale;
  }
};

struct Round : Rounding<Round> {
  using Functors = FunctorList<Rounding, RoundFraction, RoundWhole>;

  template <class T>
  ASSAY_HOST_DEVICE static T whole(T x) {
    return std::rint(x);
  }

  using Rounding::run;

  static void run(Output& output, const Tensor& self, std::int64_t decimals) {
    const Scalar scale = std::pow(10.0, std::fabs(static_cast<double>(decimals)));
    const Kernel& kernel = decimals >= 0 ? kernel_of<RoundFraction>() : kernel_of<RoundWhole>();
    evaluate(output, {&kernel, {self, scale}});
  }
};

}  // namespace assay::reference::ops

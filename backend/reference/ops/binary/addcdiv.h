#pragma once

#include "assay/reference/dispatch/family.h"
#include "assay/reference/ops/binary/checks.h"

namespace assay::reference::ops {

struct Addcdiv : Pointwise<Addcdiv> {
  static constexpr DtypeSet dtypes = inexact_dtypes;
  static constexpr int coefficients = 1;

  template <class T>
  ASSAY_HOST_DEVICE T operator()(T x, T a, T b, T value) const {
    return x + value * a / b;
  }

  static Expression express(const Tensor& self, const Tensor& dividend, const Tensor& divisor,
                            const Scalar& value) {
    if (!is_inexact(dividend.dtype()) && !is_inexact(divisor.dtype())) {
      refuse("tensor1 or tensor2 must be floating or complex, but they are {} and {}",
             name(dividend.dtype()), name(divisor.dtype()));
    }
    check_converts(value, common_dtype({self, dividend, divisor}), "the value");
    return with<Addcdiv>(self, dividend, divisor, value);
  }

  static void derive(Tape& tape, const Tensor& self, const Tensor& dividend, const Tensor& divisor,
                     const Scalar& value) {
    const auto by_dividend = [value](auto& gradient, const auto& b) {
      return div(mul(to(gradient, compute_dtype(gradient.dtype())), conj(value)), conj(b));
    };
    const auto by_divisor = [by_dividend](auto& gradient, const auto& a, const auto& b) {
      // Both, since a 0-dim complex over a float16 would be complex32.
      const Dtype wide = compute_dtype(gradient.dtype());
      const Tensor quotient = div(to(a, wide), to(b, wide));
      return mul(by_dividend(gradient, b), conj(neg(quotient)));
    };
    tape.pass_through(self);
    tape.rule(dividend, by_dividend, divisor);
    tape.rule(divisor, by_divisor, dividend, divisor);
  }
};

}  // namespace assay::reference::ops

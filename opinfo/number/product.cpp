#include "assay/opinfo/number/product.h"

#include <algorithm>

#include "assay/opinfo/number/derivative.h"
#include "assay/opinfo/number/step.h"

namespace assay::opinfo {

void Product::multiply(const Number& factor) {
  if (is_exact(product_.dtype)) {
    product_ = product_ * factor;
    return;
  }
  Number x = round_operand(factor);
  x.radius += std::abs(x.re_tail) + std::abs(x.im_tail);
  if ((product_.node | x.node) != 0) {
    // The usual backward formula divides the product by the factor, and its derivative cancels.
    const bool divides = !is_complex(x.dtype) && x.re != 0;
    product_ = with_derivatives_of(
        product_, product_ * (divides ? with_cancelling_curvature(x, x, 2 / std::abs(x.re)) : x));
  }
  const double magnitude = x.magnitude();
  ++factors_;
  has_nan_ = has_nan_ || x.is_nan();
  if (x.is_open()) {
    growth_ = HUGE_VAL;
  } else if (x.is_finite() && magnitude + x.radius > 0) {
    growth_ *= std::max<double>(magnitude + x.radius, 1);
    decay_ *= std::clamp<double>(magnitude - x.radius, 0, 1);
  }
  if (x.radius > 0 || product_.radius > 0) {
    product_.radius = product_.radius * (magnitude + x.radius) + product_.magnitude() * x.radius;
    product_.signless = true;
  }
  if (is_complex(product_.dtype)) {
    const double re = product_.re * x.re - product_.im * x.im;
    product_.im = product_.re * x.im + product_.im * x.re;
    product_.re = re;
  } else {
    product_.re *= x.re;
  }
}

Number Product::total() const {
  Number result = product_;
  if (is_exact(result.dtype)) {
    return result;
  }
  const bool complex = is_complex(result.dtype);
  const NumberFormat& range = format_of(accumulator_);
  const bool may_underflow = decay_ < range.min_normal;
  if (growth_ > range.max / 4) {
    return left_open(result);
  }
  if (!result.is_finite()) {
    result.radius = 0;
    // An infinite factor may meet a partial product that has become zero.
    return complex || (may_underflow && !has_nan_) ? left_open(result) : result;
  }
  // Each step loses half an epsilon of its result, or half the least subnormal, and the remaining
  // factors scale that loss. The bound is twice that, so it covers the oracle's own doubles too.
  const double steps =
      std::max<std::int64_t>(factors_ - 1, 0) * (complex ? budget::several_steps : 1);
  const double underflow = may_underflow ? range.min_normal * growth_ : 0;
  result.radius += steps * range.epsilon * (result.magnitude() + result.radius + underflow);
  result.rounded = false;
  // Each derivative is a product of as many factors.
  const auto uncertain = [&](const Number& part) {
    return plus_slope(detached(part), part, 1, steps * range.epsilon);
  };
  return complex ? with_derivatives_of(result, uncertain(real_part(result)),
                                       uncertain(imaginary_part(result)))
                 : uncertain(result);
}

}  // namespace assay::opinfo

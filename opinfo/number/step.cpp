#include "assay/opinfo/number/step.h"

namespace assay::opinfo {

Number number_of(Dtype dtype, const Ball<Wide>& ball) {
  if (!needs_wide(dtype)) {
    Ball<double> near{round_to_odd(ball.re), round_to_odd(ball.im),
                      static_cast<double>(ball.radius), ball.signless};
    // A point still rounds as it did, but an interval must be made to cover the old one.
    const auto shift =
        static_cast<double>(std::abs(ball.re - near.re) + std::abs(ball.im - near.im));
    near.radius += ball.radius > 0 && std::isfinite(shift) ? shift : 0;
    return number_of(dtype, near);
  }
  Number result{.re = static_cast<double>(ball.re),
                .im = static_cast<double>(ball.im),
                .radius = static_cast<double>(ball.radius),
                .dtype = dtype,
                .signless = ball.signless};
  if (result.is_finite()) {
    result.re_tail = static_cast<double>(ball.re - result.re);
    result.im_tail = static_cast<double>(ball.im - result.im);
    // Among the subnormals, a double has no room for a tail or for a fraction of an ULP.
    constexpr double least = std::numeric_limits<double>::denorm_min();
    const bool is_cut = result.radius < 0x1p-1000 &&
                        result.radius < ball.radius + std::abs(ball.re - result.wide_re());
    result.radius += is_cut ? least : 0;
    result.signless |= result.re == 0 && ball.re != 0;
  } else if (std::isfinite(ball.re) && std::isfinite(ball.im) && !std::isinf(ball.radius)) {
    // The centre is beyond float64. What the radius reaches of its range passes too.
    const Wide within = std::numeric_limits<double>::max() - (std::abs(ball.re) - ball.radius);
    result.re =
        within < 0 ? result.re : std::copysign(std::numeric_limits<double>::max(), result.re);
    result.radius = is_complex(dtype) ? HUGE_VAL : static_cast<double>(std::max<Wide>(within, 0));
    result.may_overflow = true;
    result.rounded = false;
  }
  return result;
}

}  // namespace assay::opinfo

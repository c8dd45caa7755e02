// What an operation on numbers is made of: `carried` takes the operands' radii through its formula,
// and `charged` adds what the step itself may lose. Oracles need this only to define a new step.
//
// `T` is the type to compute in: `Wide` if the dtype needs it, and otherwise `double`.
#pragma once

#include <type_traits>

#include "assay/opinfo/number/number.h"
#include "assay/opinfo/number/several_steps.h"

namespace assay::opinfo {

/// Rule 2, in ULP of the compute dtype.
struct Budget {
  double ulps;
  bool elementary = false;  ///< Rule 5 applies.
};

namespace budget {

constexpr Budget rounding{0.5};
/// Admits multiplying by a reciprocal.
constexpr Budget division{2.5};
/// glibc's vector logf reaches 3.94.
constexpr Budget function{4, true};
/// The factor for a step of a complex operation, or of a formula that has several.
constexpr double several_steps = 4;
/// Rule 6: what a function or a division may lose besides, in ULP of a half type.
constexpr double in_half_type = 2;

}  // namespace budget

/// A result that is still being worked out.
template <class T>
struct Ball {
  T re;
  T im = 0;
  T radius = 0;
  bool signless = false;

  T low() const { return re - radius; }
  /// Adding a radius of 0 would lose the sign of a zero.
  T high() const { return radius == 0 ? re : re + radius; }
};

template <class T>
Ball<T> ball_of(const Number& x) {
  if constexpr (std::is_same_v<T, Wide>) {
    return {x.wide_re(), x.wide_im(), x.radius, x.signless};
  } else {
    return {x.re, x.im, x.radius, x.signless};
  }
}

inline Number number_of(Dtype dtype, const Ball<double>& ball) {
  return {.re = ball.re,
          .im = ball.im,
          .radius = ball.radius,
          .dtype = dtype,
          .signless = ball.signless};
}

/// The radius grows to cover what two doubles cannot hold of the centre.
Number number_of(Dtype dtype, const Ball<Wide>& ball);

/// Adds what the step itself may lose to a result whose radius holds what its operands carried in.
template <class T>
Number charged(Dtype dtype, Ball<T> ball, Budget budget) {
  if (!std::isfinite(ball.re) || !std::isfinite(ball.im) || std::isinf(ball.radius)) {
    return number_of(dtype, ball);
  }
  const NumberFormat& compute = format_of(compute_dtype(dtype));
  const T reach =
      (ball.im == 0 ? std::abs(ball.re) : std::sqrt(ball.re * ball.re + ball.im * ball.im)) +
      ball.radius;
  const T factor = is_complex(dtype) || SeveralSteps::is_active() ? budget::several_steps : 1;
  ball.radius += factor * budget.ulps * ulp(compute.dtype, static_cast<double>(reach));
  if (budget.ulps > budget::rounding.ulps && is_half(dtype)) {
    ball.radius += budget::in_half_type * ulp(dtype, static_cast<double>(reach));
  }
  ball.radius += budget.elementary ? compute.min_normal : 0;

  Number result = number_of(dtype, ball);
  result.may_overflow |= budget.elementary && reach > compute.max / 4;
  result.rounded = !is_half(dtype) && reach + ball.radius < compute.max;
  return result;
}

/// f at the centres of two real operands, with the radius that their intervals cause. The corners
/// suffice if f is monotone or convex over them. The result is open if a corner lies beyond the
/// edge of f's domain and the centre does not, or the reverse.
template <class T, class Formula>
Ball<T> carried(const Ball<T>& x, const Ball<T>& y, const Formula& f) {
  Ball<T> result{.re = f(x.re, y.re), .signless = x.signless || y.signless};
  if (x.radius == 0 && y.radius == 0) {
    return result;
  }
  if (std::isinf(x.radius) || std::isinf(y.radius)) {
    result.radius = HUGE_VAL;
    return result;
  }
  result.signless = true;
  const auto reach_corner = [&](T a, T b) {
    const T corner = f(a, b);
    if (std::isfinite(corner) && std::isfinite(result.re)) {
      result.radius = std::max(result.radius, std::abs(corner - result.re));
    } else if (corner != result.re && !(std::isnan(corner) && std::isnan(result.re))) {
      result.radius = HUGE_VAL;
    }
  };
  reach_corner(x.low(), y.low());
  reach_corner(x.high(), y.high());
  if (x.radius > 0 && y.radius > 0) {
    reach_corner(x.low(), y.high());
    reach_corner(x.high(), y.low());
  }
  return result;
}

/// A whole step on two real operands. `f` must take both doubles and Wides.
template <class Formula>
Number real_step(const Number& x, const Number& y, Budget budget, const Formula& f) {
  const Number a = round_operand(x);
  const Number b = round_operand(y);
  return needs_wide(x.dtype)
             ? charged(x.dtype, carried(ball_of<Wide>(a), ball_of<Wide>(b), f), budget)
             : charged(x.dtype, carried(ball_of<double>(a), ball_of<double>(b), f), budget);
}

template <class Formula>
Number real_step(const Number& x, Budget budget, const Formula& f) {
  return real_step(x, exactly(x.dtype, 0), budget, [&](auto a, auto) { return f(a); });
}

/// The value of a function that has no pole at `operand`. If that overflows even T, it gives a
/// finite number beyond every dtype, so that the result is still known for an overflow (rule 5).
template <class T>
T finite_for(T operand, T value) {
  const bool overflowed = std::isinf(value) && std::isfinite(operand);
  return overflowed ? std::copysign(std::numeric_limits<T>::max() / 16, value) : value;
}

/// Whether the number is inexact, and its interval holds zero.
inline bool may_be_zero(const Number& x) {
  const Number operand = round_operand(x);
  return operand.radius > 0 && operand.magnitude() <= operand.radius;
}

}  // namespace assay::opinfo

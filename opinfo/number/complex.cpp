#include "assay/opinfo/number/complex.h"

#include <complex>
#include <functional>

#include "assay/opinfo/number/derivative.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/number/step.h"

namespace assay::opinfo {
namespace {

/// As `carried`, for a holomorphic f, whose change is about equal in every direction. Libraries
/// disagree on complex infinities and NaNs, and on what overflows inside, so those are left open.
template <class T, class Formula>
Number complex_step_in(const Number& x, const Number& y, Budget budget, const Formula& f) {
  const Ball<T> first = ball_of<T>(x);
  const Ball<T> second = ball_of<T>(y);
  const std::complex<T> a(first.re, first.im);
  const std::complex<T> b(second.re, second.im);
  const std::complex<T> value = f(a, b);
  const auto size = [](std::complex<T> z) {
    return std::sqrt(z.real() * z.real() + z.imag() * z.imag());
  };
  const auto change = [&](T da, T db) {
    return da == 0 && db == 0
               ? 0
               : std::max(size(f(a + da, b + db) - value), size(f(a - da, b - db) - value));
  };

  Ball<T> result{value.real(), value.imag(), HUGE_VAL, true};
  if (x.is_finite() && y.is_finite() && !x.is_open() && !y.is_open()) {
    const T radius = change(first.radius, 0) + change(0, second.radius);
    result.radius = size(value) + radius < format_of(x.dtype).max / 4 ? radius : HUGE_VAL;
  }
  return charged(x.dtype, result, budget);
}

template <class Formula>
Number complex_step(const Number& x, const Number& y, Budget budget, const Formula& f) {
  const Number a = round_operand(x);
  const Number b = round_operand(y);
  return needs_wide(x.dtype) ? complex_step_in<Wide>(a, b, budget, f)
                             : complex_step_in<double>(a, b, budget, f);
}

template <class Formula>
Number complex_step(const Number& x, Budget budget, const Formula& f) {
  return complex_step(x, exactly(x.dtype, 0), budget, [&](auto z, auto) { return f(z); });
}

/// The result, with the derivatives of the same formula on real parts: `by_parts(a, b, c, d)`
/// gives both parts of f(a + bi, c + di).
template <class ByParts>
Number differentiated_by_parts(const Number& result, const Number& x, const Number& y,
                               const ByParts& by_parts) {
  if ((x.node | y.node) == 0) {
    return result;
  }
  const auto [re, im] = by_parts(real_part(x), imaginary_part(x), real_part(y), imaginary_part(y));
  return with_derivatives_of(result, re, im);
}

/// Complex division and logarithms square the parts of their operands.
bool can_be_squared(const Number& x) {
  const double square = x.re * x.re + x.im * x.im;
  const NumberFormat& range = format_of(x.dtype);
  return square > range.min_normal / range.epsilon && square < range.max / 4;
}

Number complex_log(const Number& z) {
  Number result = complex_step(z, budget::function, [](auto a) { return std::log(a); });
  // The modulus is rounded before its logarithm is taken, which near 1 is an absolute error.
  result.radius += budget::several_steps * format_of(z.dtype).epsilon;
  return differentiated_by_parts(result, z, Number(), [](auto a, auto b, auto, auto) {
    return std::pair(log(hypot(a, b)), atan2(b, a));
  });
}

}  // namespace

Number complex_sum(const Number& x, const Number& y) {
  return differentiated_by_parts(
      complex_step(x, y, budget::rounding, std::plus()), x, y,
      [](auto a, auto b, auto c, auto d) { return std::pair(a + c, b + d); });
}

Number complex_product(const Number& x, const Number& y) {
  return differentiated_by_parts(
      complex_step(x, y, budget::rounding, std::multiplies()), x, y,
      [](auto a, auto b, auto c, auto d) { return std::pair(a * c - b * d, a * d + b * c); });
}

Number complex_quotient(const Number& x, const Number& y) {
  const bool in_range = can_be_squared(y) && (x.is_zero() || can_be_squared(x));
  const Number quotient = open_if(!in_range, complex_step(x, y, budget::division, std::divides()));
  return differentiated_by_parts(quotient, x, y, [](auto a, auto b, auto c, auto d) {
    const Number square = c * c + d * d;
    return std::pair((a * c + b * d) / square, (b * c - a * d) / square);
  });
}

Number complex_exp(const Number& x) {
  const Number result = complex_step(x, budget::function, [](auto z) { return std::exp(z); });
  return differentiated_by_parts(result, x, Number(), [](auto a, auto b, auto, auto) {
    const Number modulus = exp(a);
    return std::pair(modulus * cos(b), modulus * sin(b));
  });
}

Number complex_power(const Number& base, const Number& exponent) {
  const bool across_cut =
      base.re < 0 && base.im != 0 && std::abs(base.im) <= round_operand(base).radius;
  return open_if(!can_be_squared(base) || across_cut, exp(exponent * complex_log(base)));
}

Number complex_abs(const Number& z) {
  const Dtype part = format_of(z.dtype).part;
  const double radius = round_operand(z).radius;
  const Number result =
      needs_wide(part)
          ? charged(part, Ball<Wide>{std::hypot(z.wide_re(), z.wide_im()), 0, radius},
                    budget::function)
          : charged(part, Ball<double>{std::hypot(z.re, z.im), 0, radius}, budget::function);
  // Libraries disagree on whether an infinite part outweighs a NaN.
  const Number judged = open_if(z.is_nan() && !result.is_nan(), result);
  return z.node == 0 ? judged : with_derivatives_of(judged, hypot(real_part(z), imaginary_part(z)));
}

}  // namespace assay::opinfo

// Conversion, rounding and judgement of numbers.
#include "assay/opinfo/number/number.h"

#include <algorithm>

namespace assay::opinfo {
namespace {

/// How far rounding can move any point of the interval from its centre.
Real rounding_reach(Dtype dtype, Real centre, Real radius) {
  if (!std::isfinite(centre)) {
    return radius;
  }
  return std::max({radius, std::abs(round_to(dtype, centre - radius) - centre),
                   std::abs(round_to(dtype, centre + radius) - centre)});
}

Number to_boolean(const Number& x) {
  const bool nonzero = x.re != 0 || x.im != 0;
  const Number result = exactly(Dtype::boolean, nonzero ? 1 : 0);
  return x.radius > 0 && !(x.magnitude() > x.radius) ? left_open(result) : result;
}

Number to_integer(const Number& x, Dtype dtype) {
  if (is_exact(x.dtype) && x.radius == 0) {
    Number result = exactly(dtype, wrap_to(dtype, x.integer()));
    result.wrapped = x.wrapped || result.re != x.re;
    return result;
  }
  const Real low = std::trunc(x.re - x.radius);
  const Real high = std::trunc(x.re + x.radius);
  const bool fits = low >= limits(dtype).lowest && high <= limits(dtype).max;
  return fits ? between(dtype, low + 0, high + 0) : left_open(exactly(dtype, 0));
}

bool accepts_part(const Number& expected, Real centre, Real got) {
  if (got == centre) {
    return true;
  }
  if (std::isnan(centre) || std::isnan(got)) {
    return std::isnan(centre) && std::isnan(got);
  }
  if (expected.may_overflow && std::isinf(got) && (got > 0) == (centre > 0)) {
    return true;
  }
  return got >= round_to(expected.dtype, centre - expected.radius) &&
         got <= round_to(expected.dtype, centre + expected.radius);
}

}  // namespace

Number between(Dtype dtype, Real low, Real high) {
  if (low == high) {
    return exactly(dtype, low);
  }
  Number both{.re = (low + high) / 2, .radius = (high - low) / 2, .dtype = dtype, .signless = true};
  // An end that is far smaller than the other is lost in the centre's rounding.
  if (both.re - both.radius > low || both.re + both.radius < high) {
    both.radius += 2 * std::numeric_limits<Real>::epsilon() * (both.radius + std::abs(both.re));
  }
  return both;
}

Number cast(const Number& x, Dtype dtype) {
  if (x.dtype == dtype) {
    return x;
  }
  Number result = settle(x);
  if (is_exact(dtype)) {
    return dtype == Dtype::boolean ? to_boolean(result) : to_integer(result, dtype);
  }
  result.dtype = dtype;
  result.im = is_complex(dtype) ? result.im : 0;
  result.rounded = result.radius == 0 && round_to(dtype, result.re) == result.re &&
                   round_to(dtype, result.im) == result.im;
  if (result.rounded) {
    return result;
  }
  if (is_half(dtype) && std::abs(result.re) <= limits(Dtype::float32).max) {
    // Conversions to the half types commonly go through float32, and so round twice.
    result.radius = rounding_reach(Dtype::float32, result.re, result.radius);
  }
  return result;
}

Number settle_unrounded(Number x) {
  x.rounded = true;
  if (x.is_open()) {
    return x;
  }
  const Real real_reach = rounding_reach(x.dtype, x.re, x.radius);
  x.radius = is_complex(x.dtype) ? std::hypot(real_reach, rounding_reach(x.dtype, x.im, x.radius))
                                 : real_reach;
  return x.may_overflow ? left_open(x) : x;
}

bool accepts(const Number& expected, const Parts& got) {
  if (expected.is_open()) {
    return true;
  }
  if (is_exact(expected.dtype)) {
    return std::abs(got.re - expected.re) <= expected.radius;
  }
  return accepts_part(expected, expected.re, got.re) && accepts_part(expected, expected.im, got.im);
}

Number equal(const Number& x, const Number& y) {
  const Number a = settle(x);
  const Number b = settle(y);
  const bool same = a.re == b.re && a.im == b.im;
  const Number result = exactly(Dtype::boolean, same ? 1 : 0);
  const Real slack = a.radius + b.radius;
  const bool straddles =
      slack > 0 && (std::isinf(slack) || std::hypot(a.re - b.re, a.im - b.im) <= slack);
  // A backend may compare an integer that does not fit before wrapping it, or after.
  return straddles || (same && (a.wrapped || b.wrapped)) ? left_open(result) : result;
}

}  // namespace assay::opinfo

// The operations on numbers, each with its error budget.
#include <algorithm>
#include <complex>

#include "assay/opinfo/number/number.h"

namespace assay::opinfo {
namespace {

using Complex = std::complex<Real>;

/// Rule 2, in ULP of the compute dtype. Division admits multiplying by a reciprocal; glibc's vector
/// logf reaches 3.94; pow has the bound of OpenCL's full profile.
struct Budget {
  Real ulps;
  bool elementary = false;
};
constexpr Budget rounding{0.5};
constexpr Budget division{2.5};
constexpr Budget function{4, true};
constexpr Budget power{16, true};
constexpr Real several_steps = 4;
constexpr Real half_function_ulps = 2;

/// Adds what the step itself may lose to a result whose radius holds what its operands carried in.
Number charged(Number result, Budget budget) {
  if (!result.is_finite() || result.is_open()) {
    return result;
  }
  const Dtype compute = compute_dtype(result.dtype);
  const Real reach = result.magnitude() + result.radius;
  result.radius += (is_complex(compute) ? several_steps : 1) * budget.ulps * ulp(compute, reach);
  if (budget.ulps > rounding.ulps && is_half(result.dtype)) {
    result.radius += half_function_ulps * ulp(result.dtype, reach);
  }
  if (budget.elementary) {
    result.radius += limits(compute).min_normal;
    result.may_overflow = reach > limits(compute).max / 4;
  }
  result.rounded = !is_half(result.dtype) && reach + result.radius < limits(compute).max;
  return result;
}

/// IEEE addition and multiplication lose nothing when the result fits.
Number charged_unless_exact(Number result) {
  const Dtype compute = compute_dtype(result.dtype);
  if (result.radius == 0 && !is_complex(compute) && round_to(compute, result.re) == result.re) {
    result.rounded = !is_half(result.dtype);
    return result;
  }
  return charged(result, rounding);
}

/// f at the centres, with the radius that the operands' intervals cause. The intervals are a few
/// ULP wide, so f is monotone over them and the corners suffice.
template <class Formula>
Number carry_real(const Number& x, const Number& y, const Formula& f) {
  Number result = exactly(x.dtype, f(x.re, y.re));
  result.signless = x.signless || y.signless;
  if (x.radius == 0 && y.radius == 0) {
    return result;
  }
  if (x.is_open() || y.is_open()) {
    return left_open(result);
  }
  result.signless = true;
  for (const Real a : {x.re - x.radius, x.re + x.radius}) {
    for (const Real b : {y.re - y.radius, y.re + y.radius}) {
      const Real corner = f(a, b);
      if (std::isfinite(corner) && result.is_finite()) {
        result.radius = std::max(result.radius, std::abs(corner - result.re));
      } else if (corner != result.re && !(std::isnan(corner) && result.is_nan())) {
        return left_open(result);
      }
    }
  }
  return result;
}

/// The same for a holomorphic f, whose change is about equal in every direction. Libraries disagree
/// on complex infinities and NaNs, and on what overflows inside, so those are left open.
template <class Formula>
Number carry_complex(const Number& x, const Number& y, const Formula& f) {
  const Complex a(x.re, x.im);
  const Complex b(y.re, y.im);
  const Complex value = f(a, b);
  Number result = with_any_zero_sign(exactly(x.dtype, value.real(), value.imag()));
  if (!x.is_finite() || !y.is_finite() || x.is_open() || y.is_open()) {
    return left_open(result);
  }
  if (x.radius > 0 || y.radius > 0) {
    const auto change = [&](Real da, Real db) {
      return std::max(std::abs(f(a + da, b + db) - value), std::abs(f(a - da, b - db) - value));
    };
    result.radius = change(x.radius, 0) + change(0, y.radius);
  }
  const bool tame = result.magnitude() + result.radius < limits(x.dtype).max / 4;
  return tame ? result : left_open(result);
}

template <class Formula>
Number carry(const Number& x, const Number& y, const Formula& f) {
  if (x.rounded && y.rounded && !is_complex(x.dtype)) {
    return carry_real(x, y, f);
  }
  return is_complex(x.dtype) ? carry_complex(settle(x), settle(y), f)
                             : carry_real(settle(x), settle(y), f);
}

template <class Formula>
Number carry(const Number& x, const Formula& f) {
  return carry(x, exactly(x.dtype, 0), [&](auto value, auto) { return f(value); });
}

/// f on two's-complement bits.
template <class Formula>
Number wrapping(const Number& x, const Number& y, const Formula& f) {
  if (x.radius > 0 || y.radius > 0) {
    return left_open(x);
  }
  const std::uint64_t bits =
      f(static_cast<std::uint64_t>(x.integer()), static_cast<std::uint64_t>(y.integer()));
  return exactly(x.dtype, wrap_to(x.dtype, static_cast<std::int64_t>(bits)));
}

bool may_be_zero(const Number& x) {
  const Number operand = settle(x);
  return operand.radius > 0 && operand.magnitude() <= operand.radius;
}

/// Complex division and logarithms square the parts of their operands.
bool can_be_squared(const Number& x) {
  const Real square = x.re * x.re + x.im * x.im;
  const Limits& range = limits(x.dtype);
  return square > range.min_normal / range.epsilon && square < range.max / 4;
}

Number integer_power(const Number& base, const Number& exponent) {
  if (exponent.wrapped || (exponent.re < 0 && (base.re == 0 || base.wrapped))) {
    return left_open(base);
  }
  if (exponent.re < 0 && std::abs(base.re) > 1) {
    return exactly(base.dtype, 0);
  }
  // Only the parity of a negative exponent matters to 1 and -1, and its bits keep that.
  return wrapping(base, exponent, [](std::uint64_t factor, std::uint64_t count) {
    std::uint64_t product = 1;
    for (; count != 0; count /= 2, factor *= factor) {
      product *= count % 2 == 1 ? factor : 1;
    }
    return product;
  });
}

/// glibc's powl gives inf for -inf to the power -2^63. Exponents that large are even.
Real real_power(Real base, Real exponent) {
  const bool even = std::abs(exponent) >= 0x1p63L;
  return std::pow(even ? std::abs(base) : base, exponent);
}

Number complex_power(const Number& base, const Number& exponent) {
  Number logarithm = charged(carry(base, [](auto z) { return std::log(z); }), function);
  // The modulus is rounded before its logarithm is taken, which near 1 is an absolute error.
  logarithm.radius += several_steps * limits(base.dtype).epsilon;
  const Number result = exp(exponent * logarithm);
  const Number settled = settle(base);
  const bool across_cut = base.re < 0 && base.im != 0 && std::abs(base.im) <= settled.radius;
  return can_be_squared(base) && !across_cut ? result : left_open(result);
}

template <class Step>
Number stepped(const Number& x, const Step& step) {
  const Number operand = settle(x);
  if (!operand.is_finite() || operand.is_open()) {
    return operand;
  }
  Number result =
      between(x.dtype, step(operand.re - operand.radius), step(operand.re + operand.radius));
  result.signless = result.signless || operand.radius > 0;
  return result;
}

}  // namespace

Number operator-(const Number& x) {
  if (is_exact(x.dtype)) {
    return wrapping(x, x, [](std::uint64_t a, std::uint64_t) { return 0 - a; });
  }
  Number result = x;
  result.re = -x.re;
  result.im = -x.im;
  result.nudge = -x.nudge;
  return result;
}

Number operator+(const Number& x, const Number& y) {
  if (is_exact(x.dtype)) {
    return wrapping(x, y, std::plus());
  }
  return charged_unless_exact(carry(x, y, std::plus()));
}

Number operator*(const Number& x, const Number& y) {
  if (is_exact(x.dtype)) {
    return wrapping(x, y, std::multiplies());
  }
  if (x.re == 1 && x.radius == 0 && y.rounded && !is_complex(x.dtype)) {
    return y;
  }
  const Number product = carry(x, y, std::multiplies());
  // A Real is too short to tell whether a product of doubles is exact.
  const bool lost_bits =
      x.dtype == Dtype::float64 && std::fma(static_cast<double>(x.re), static_cast<double>(y.re),
                                            -static_cast<double>(product.re)) != 0;
  return lost_bits ? charged(product, rounding) : charged_unless_exact(product);
}

Number operator/(const Number& x, const Number& y) {
  Number quotient = charged(carry(x, y, std::divides()), division);
  if (is_complex(x.dtype)) {
    const bool tame = can_be_squared(y) && (x.magnitude() == 0 || can_be_squared(x));
    return tame ? quotient : left_open(quotient);
  }
  // A reciprocal is an intermediate: it may overflow, or lose bits as a subnormal.
  const Limits& range = limits(compute_dtype(x.dtype));
  const Real reciprocal = std::abs(1 / y.re);
  if (may_be_zero(y) || (y.re != 0 && reciprocal > range.max)) {
    return left_open(quotient);
  }
  if (reciprocal > 0 && reciprocal < range.min_normal && quotient.is_finite()) {
    quotient.radius += std::abs(x.re) * range.min_normal * range.epsilon;
  }
  return quotient;
}

Number exp(const Number& x) {
  return charged(carry(x, [](auto value) { return std::exp(value); }), function);
}

Number pow(const Number& base, const Number& exponent) {
  if (is_exact(base.dtype)) {
    return integer_power(base, exponent);
  }
  if (is_complex(base.dtype)) {
    return complex_power(base, exponent);
  }
  const Number result = charged(carry_real(settle(base), settle(exponent), real_power), power);
  return may_be_zero(base) ? left_open(result) : result;
}

Number floor(const Number& x) {
  return stepped(x, [](Real value) { return std::floor(value); });
}

Number trunc(const Number& x) {
  return stepped(x, [](Real value) { return std::trunc(value); });
}

}  // namespace assay::opinfo

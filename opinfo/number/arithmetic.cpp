// The arithmetic of numbers, each step with its error budget and its derivative.

#include <functional>

#include "assay/opinfo/number/complex.h"
#include "assay/opinfo/number/derivative.h"
#include "assay/opinfo/number/step.h"

namespace assay::opinfo {
namespace {

/// The bound of OpenCL's full profile.
constexpr Budget power{16, true};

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

/// IEEE addition and multiplication lose nothing when the result fits. `lost_bits()` says whether
/// it only seems to, because T has rounded it too.
template <class T, class LostBits>
Number charged_unless_exact(Dtype dtype, const Ball<T>& ball, const LostBits& lost_bits) {
  // A radius that small, such as that of a quotient of 0, cannot move the rounding.
  const bool is_certain = ball.radius <= 0x1p-64 * std::abs(ball.re) && std::isfinite(ball.radius);
  if (is_certain && round_to(compute_dtype(dtype), ball.re) == ball.re && !lost_bits()) {
    Number result = number_of(dtype, Ball<T>{ball.re, 0, 0, ball.signless});
    result.rounded = !is_half(dtype);
    return result;
  }
  return charged(dtype, ball, budget::rounding);
}

/// As `carried`, with the radius in closed form where the result is finite.
template <class T, class Formula>
Ball<T> carried_by(const Ball<T>& x, const Ball<T>& y, const Formula& f, T radius) {
  const T centre = f(x.re, y.re);
  if (!std::isfinite(centre) || !std::isfinite(radius)) [[unlikely]] {
    return carried(x, y, f);
  }
  return {centre, 0, radius, x.signless || y.signless || x.radius > 0 || y.radius > 0};
}

template <class T>
Number real_sum(const Number& first, const Number& second) {
  const Ball<T> x = ball_of<T>(first);
  const Ball<T> y = ball_of<T>(second);
  const Ball<T> sum = carried_by(x, y, std::plus(), x.radius + y.radius);
  // T may absorb a small term. The sum is then still the rounded one, but another arrangement of a
  // longer formula need not hit it.
  return charged_unless_exact(first.dtype, sum, [&] {
    return SeveralSteps::is_active() && (sum.re - x.re != y.re || sum.re - y.re != x.re);
  });
}

template <class T>
Number real_product(const Number& first, const Number& second) {
  const Ball<T> x = ball_of<T>(first);
  const Ball<T> y = ball_of<T>(second);
  const T radius = std::abs(x.re) * y.radius + x.radius * (std::abs(y.re) + y.radius);
  const Ball<T> product = carried_by(x, y, std::multiplies(), radius);
  // A double holds any product of two float32, but a Wide not every one of two float64.
  return charged_unless_exact(first.dtype, product, [&] {
    return std::is_same_v<T, Wide> &&
           std::fma(first.re, second.re, -static_cast<double>(product.re)) != 0;
  });
}

// With one return each, these three build their result in place. To copy a Number that has just
// been written field by field stalls the processor.

Number negated(const Number& x) {
  Number result = x;
  result.re = -x.re;
  result.im = -x.im;
  result.re_tail = -x.re_tail;
  result.im_tail = -x.im_tail;
  return result;
}

Number differentiated_sum(const Number& x, const Number& y) {
  Number sum = needs_wide(x.dtype) ? real_sum<Wide>(x, y) : real_sum<double>(x, y);
  if ((x.node | y.node) != 0) {
    sum.node = record(x, y, {.x = 1, .y = 1});
  }
  return sum;
}

Number differentiated_product(const Number& x, const Number& y) {
  Number product = needs_wide(x.dtype) ? real_product<Wide>(x, y) : real_product<double>(x, y);
  if ((x.node | y.node) != 0) {
    product.node = record(x, y, {.x = y.re, .y = x.re, .xy = 1});
  }
  return product;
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

template <class T>
T real_power(T base, T exponent) {
  // glibc's powl gives inf for -inf to the power -2^63. Exponents that large are even.
  const bool even = std::abs(exponent) >= 0x1p63;
  const T value = std::pow(even ? std::abs(base) : base, exponent);
  return base != 0 && std::isfinite(exponent) ? finite_for(base, value) : value;
}

Partials partials_of_power(double x, double y) {
  // Beside a base of 0 or less, there are powers only for whole exponents.
  const bool whole = y == std::trunc(y);
  const auto lowered = [&](double factor, double by) {
    return x == 0 && !whole ? NAN : factor == 0 ? 0 : factor * std::pow(x, y - by);
  };
  if (x == 0) {
    const double flat = y > 0 ? 0 : NAN;
    return {lowered(y, 1), flat, lowered(y * (y - 1), 2), NAN, flat};
  }
  const double value = std::pow(x, y);
  const double logarithm = std::log(x);
  return {lowered(y, 1), value * logarithm, lowered(y * (y - 1), 2),
          value / x * (1 + y * logarithm), value * logarithm * logarithm};
}

}  // namespace

Number operator-(const Number& x) {
  if (is_exact(x.dtype)) {
    return wrapping(x, x, [](std::uint64_t a, std::uint64_t) { return 0 - a; });
  }
  if (x.node == 0) {
    return negated(x);
  }
  return is_complex(x.dtype) ? with_derivatives_of(negated(x), -real_part(x), -imaginary_part(x))
                             : plus_slope(detached(negated(x)), x, -1);
}

Number operator+(const Number& x, const Number& y) {
  if (is_exact(x.dtype)) {
    return wrapping(x, y, std::plus());
  }
  if (!x.rounded || !y.rounded) {
    return round_operand(x) + round_operand(y);
  }
  return is_complex(x.dtype) ? complex_sum(x, y) : differentiated_sum(x, y);
}

Number operator*(const Number& x, const Number& y) {
  if (is_exact(x.dtype)) {
    return wrapping(x, y, std::multiplies());
  }
  if (x.re == 1 && x.radius == 0 && x.rounded && x.node == 0 && y.rounded && !is_complex(x.dtype)) {
    return y;
  }
  if (!x.rounded || !y.rounded) {
    return round_operand(x) * round_operand(y);
  }
  return is_complex(x.dtype) ? complex_product(x, y) : differentiated_product(x, y);
}

Number operator/(const Number& x, const Number& y) {
  if (is_complex(x.dtype)) {
    return complex_quotient(x, y);
  }
  const double reciprocal = 1 / y.re;
  const Number quotient =
      differentiated(real_step(x, y, budget::division, std::divides()), x, y, [&] {
        const double by_y = -x.re * reciprocal * reciprocal;
        return Partials{reciprocal, by_y, 0, -reciprocal * reciprocal, -2 * by_y * reciprocal};
      });
  // A reciprocal is an intermediate: it may overflow, or lose bits as a subnormal.
  const NumberFormat& range = format_of(compute_dtype(x.dtype));
  if (may_be_zero(y) || (y.re != 0 && std::abs(reciprocal) > range.max)) {
    return left_open(quotient);
  }
  const bool subnormal = reciprocal != 0 && std::abs(reciprocal) < range.min_normal;
  return subnormal ? widened(quotient, std::abs(x.re) * range.least_subnormal()) : quotient;
}

Number exp(const Number& x) {
  if (is_complex(x.dtype)) {
    return complex_exp(x);
  }
  const Number result =
      real_step(x, budget::function, [](auto a) { return finite_for(a, std::exp(a)); });
  return differentiated(result, x, Number(),
                        [&] { return Partials{.x = result.re, .xx = result.re}; });
}

Number pow(const Number& base, const Number& exponent) {
  if (is_exact(base.dtype)) {
    return integer_power(base, exponent);
  }
  if (is_complex(base.dtype)) {
    return complex_power(base, exponent);
  }
  const Number result =
      real_step(base, exponent, power, [](auto a, auto b) { return real_power(a, b); });
  return differentiated(open_if(may_be_zero(base), result), base, exponent,
                        [&] { return partials_of_power(base.re, exponent.re); });
}

}  // namespace assay::opinfo

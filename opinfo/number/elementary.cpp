#include "assay/opinfo/number/elementary.h"

#include <numbers>

#include "assay/opinfo/number/complex.h"
#include "assay/opinfo/number/product.h"
#include "assay/opinfo/number/step.h"

namespace assay::opinfo {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::ln10;
using std::numbers::ln2;

// Where OpenCL's full profile allows more than budget::function. It has no bound for lgamma, which
// gets that of CUDA's manual.
constexpr Budget tangent{5, true};
constexpr Budget angle{6, true};
constexpr Budget error_function{16, true};
constexpr Budget log_gamma{6, true};

struct Derivatives {
  double first;
  double second;
  double cancelling = 0;  ///< As in Partials.
};

/// From the operand and the result.
using Rule = Derivatives (*)(double x, double y);

Number differentiated(const Number& result, const Number& x, Rule rule) {
  return differentiated(result, x, Number(), [&] {
    const auto [first, second, cancelling] = rule(x.re, result.re);
    return Partials{.x = first, .xx = second, .cancelling = cancelling};
  });
}

/// A function that is monotone or convex over the operand's interval.
template <class Formula>
Number apply(const Number& x, const Formula& f, Rule rule, Budget cost = budget::function) {
  return differentiated(real_step(x, cost, f), x, rule);
}

/// sin or cos, whose operand's interval may hold any number of turns.
template <class Formula>
Number wave(const Number& x, const Formula& f, Rule rule) {
  const Number operand = round_operand(x);
  if (operand.radius == 0 || operand.is_open() || !operand.is_finite()) {
    return apply(operand, f, rule);
  }
  const Wide value = needs_wide(x.dtype) ? f(operand.wide_re()) : f(operand.re);
  const Wide slope = std::sqrt(1 - value * value);
  const Wide radius = std::min<Wide>(2, operand.radius * (slope + operand.radius / 2));
  return differentiated(charged(x.dtype, Ball<Wide>{value, 0, radius, true}, budget::function), x,
                        rule);
}

/// A function that rises in steps. Where the interval straddles one, either side passes (rule 4).
template <class Step>
Number stepped(const Number& x, const Step& step) {
  const Number operand = detached(round_operand(x));
  if (!operand.is_finite() || operand.is_open()) {
    return operand;
  }
  Number result = operand.radius == 0 && operand.re_tail == 0
                      ? exactly(x.dtype, step(operand.re))
                      : between(x.dtype, step(operand.wide_re() - operand.radius),
                                step(operand.wide_re() + operand.radius));
  result.signless |= operand.signless || operand.radius > 0;
  return result;
}

/// Whether an inexact operand's interval holds `first` plus a multiple of `spacing`.
bool holds_pole(const Number& x, Wide first, Wide spacing) {
  const Number operand = round_operand(x);
  return operand.radius > 0 &&
         std::abs(std::remainder(operand.wide_re() - first, spacing)) <= operand.radius;
}

bool is_zero_of_any_sign(const Number& x) { return x.re == 0 && x.signless; }

// std::lgamma writes a global variable, on which threads would race.
double reentrant_lgamma(double x) {
  int sign_of_gamma = 0;
  return lgamma_r(x, &sign_of_gamma);
}

Wide reentrant_lgamma(Wide x) {
  int sign_of_gamma = 0;
  return lgammal_r(x, &sign_of_gamma);
}

/// Digamma and trigamma: by their recurrences up to 16, and from there by their asymptotic series
/// (Abramowitz and Stegun, 6.3.18 and 6.4.12). Below 0, by reflection.
Derivatives derivatives_of_lgamma(double x, double) {
  if (x < 0) {
    const double turn = std::numbers::pi * std::remainder(x, 1);
    const double pole = std::numbers::pi / std::sin(turn);
    const Derivatives mirrored = derivatives_of_lgamma(1 - x, 0);
    return {mirrored.first - pole * std::cos(turn), pole * pole - mirrored.second,
            mirrored.cancelling};
  }
  // Digamma has a zero, at which the terms of its recurrence cancel.
  Derivatives sums = {0, 0, 1};
  while (x < 16) {
    sums.first -= 1 / x;
    sums.second += 1 / (x * x);
    x += 1;
  }
  sums.first += std::log(x) - 0.5 / x;
  sums.second += (1 + 0.5 / x) / x;
  constexpr std::array bernoulli = {1.0 / 6,   -1.0 / 30, 1.0 / 42,
                                    -1.0 / 30, 5.0 / 66,  -691.0 / 2730};
  double power = 1;
  for (std::size_t k = 0; k < bernoulli.size(); ++k) {
    power /= x * x;
    sums.first -= bernoulli[k] * power / static_cast<double>(2 * k + 2);
    sums.second += bernoulli[k] * power / x;
  }
  return sums;
}

Derivatives derivatives_of_sqrt(double x, double y) { return {0.5 / y, -0.25 / (x * y)}; }
Derivatives derivatives_of_log(double x, double of_base) {
  return {1 / (x * of_base), -1 / (x * x * of_base)};
}

/// Of a function whose derivative is sign / sqrt(square), where the square has this derivative.
Derivatives of_inverse_root(double sign, double square, double slope_of_square) {
  const double first = sign / std::sqrt(square);
  return {first, -0.5 * first * slope_of_square / square};
}

Derivatives of_error_function(double sign, double x) {
  const double first = sign * 2 * inv_sqrtpi * std::exp(-x * x);
  return {first, -2 * x * first};
}

}  // namespace

Number product_in_any_order(std::initializer_list<Number> factors) {
  const Dtype dtype = factors.begin()->dtype;
  Product product(dtype, dtype);
  for (const Number& factor : factors) {
    product.multiply(factor);
  }
  return product.total();
}

Number abs(const Number& x) {
  if (is_complex(x.dtype)) {
    return complex_abs(x);
  }
  Number result = std::signbit(x.re) ? -x : x;
  if (x.re == 0) {
    result = detached(result);
    result.signless = false;
  }
  return result;
}

Number sign(const Number& x) {
  const auto step = [](double value) { return (value > 0 ? 1 : 0) - (value < 0 ? 1 : 0); };
  const Number operand = round_operand(x);
  if (operand.is_open()) {
    return between(x.dtype, -1, 1);
  }
  return with_any_zero_sign(
      between(x.dtype, step(operand.re - operand.radius), step(operand.re + operand.radius)));
}

Number floor(const Number& x) {
  return stepped(x, [](auto a) { return std::floor(a); });
}

Number trunc(const Number& x) {
  return stepped(x, [](auto a) { return std::trunc(a); });
}

Number ceil(const Number& x) {
  return stepped(x, [](auto a) { return std::ceil(a); });
}

Number round(const Number& x) {
  return stepped(x, [](auto a) { return std::rint(a); });
}

Number sqrt(const Number& x) {
  return apply(x, [](auto a) { return std::sqrt(a); }, derivatives_of_sqrt);
}

Number sqrt_of_nonnegative(const Number& x) {
  return apply(x, [](auto a) { return std::sqrt(a < 0 ? 0 : a); }, derivatives_of_sqrt);
}

Number rsqrt(const Number& x) {
  const Rule rule = [](double a, double y) {
    return Derivatives{-0.5 * y / a, 0.75 * y / (a * a)};
  };
  return open_if(is_zero_of_any_sign(x), apply(x, [](auto a) { return 1 / std::sqrt(a); }, rule));
}

Number hypot(const Number& x, const Number& y) {
  const Number result =
      real_step(x, y, budget::function, [](auto a, auto b) { return std::hypot(a, b); });
  return differentiated(result, x, y, [&] {
    const double cosine = x.re / result.re;
    const double sine = y.re / result.re;
    return Partials{cosine, sine, sine * sine / result.re, -sine * cosine / result.re,
                    cosine * cosine / result.re};
  });
}

Number exp2(const Number& x) {
  const Rule rule = [](double, double y) { return Derivatives{ln2 * y, ln2 * ln2 * y}; };
  return apply(x, [](auto a) { return finite_for(a, std::exp2(a)); }, rule);
}

Number expm1(const Number& x) {
  const Rule rule = [](double a, double) { return Derivatives{std::exp(a), std::exp(a), 1}; };
  return apply(x, [](auto a) { return finite_for(a, std::expm1(a)); }, rule);
}

Number log(const Number& x) {
  const Rule rule = [](double a, double) { return derivatives_of_log(a, 1); };
  return apply(x, [](auto a) { return std::log(a); }, rule);
}

Number log2(const Number& x) {
  const Rule rule = [](double a, double) { return derivatives_of_log(a, ln2); };
  return apply(x, [](auto a) { return std::log2(a); }, rule);
}

Number log10(const Number& x) {
  const Rule rule = [](double a, double) { return derivatives_of_log(a, ln10); };
  return apply(x, [](auto a) { return std::log10(a); }, rule);
}

Number log1p(const Number& x) {
  const Rule rule = [](double a, double) { return derivatives_of_log(1 + a, 1); };
  return apply(x, [](auto a) { return std::log1p(a); }, rule);
}

Number sin(const Number& x) {
  const Rule rule = [](double a, double y) { return Derivatives{std::cos(a), -y}; };
  return wave(x, [](auto a) { return std::sin(a); }, rule);
}

Number cos(const Number& x) {
  const Rule rule = [](double a, double y) { return Derivatives{-std::sin(a), -y}; };
  return wave(x, [](auto a) { return std::cos(a); }, rule);
}

Number tan(const Number& x) {
  constexpr Wide pi = std::numbers::pi_v<Wide>;
  const Rule rule = [](double, double y) { return Derivatives{1 + y * y, 2 * y * (1 + y * y)}; };
  return open_if(holds_pole(x, pi / 2, pi),
                 apply(x, [](auto a) { return std::tan(a); }, rule, tangent));
}

Number asin(const Number& x) {
  const Rule rule = [](double a, double) { return of_inverse_root(1, (1 - a) * (1 + a), -2 * a); };
  return apply(x, [](auto a) { return std::asin(a); }, rule);
}

Number acos(const Number& x) {
  const Rule rule = [](double a, double) { return of_inverse_root(-1, (1 - a) * (1 + a), -2 * a); };
  return apply(x, [](auto a) { return std::acos(a); }, rule);
}

Number atan(const Number& x) {
  const Rule rule = [](double a, double) {
    const double first = 1 / (1 + a * a);
    return Derivatives{first, -2 * a * first * first};
  };
  return apply(x, [](auto a) { return std::atan(a); }, rule, tangent);
}

Number atan2(const Number& y, const Number& x) {
  const Number result = real_step(y, x, angle, [](auto a, auto b) { return std::atan2(a, b); });
  // The angle jumps across the negative real axis, where the signs of zeros choose the side.
  const bool on_axis = may_be_zero(y) || is_zero_of_any_sign(y);
  const bool across_cut = on_axis && (x.re <= 0 || may_be_zero(x));
  return differentiated(
      open_if(across_cut || (y.re == 0 && is_zero_of_any_sign(x)), result), y, x, [&] {
        const double square = x.re * x.re + y.re * y.re;
        const double by_y = x.re / square;
        const double by_x = -y.re / square;
        return Partials{by_y, by_x, 2 * by_y * by_x, by_x * by_x - by_y * by_y, -2 * by_y * by_x};
      });
}

Number sinh(const Number& x) {
  const Rule rule = [](double a, double y) { return Derivatives{std::cosh(a), y}; };
  return apply(x, [](auto a) { return finite_for(a, std::sinh(a)); }, rule);
}

Number cosh(const Number& x) {
  const Rule rule = [](double a, double y) { return Derivatives{std::sinh(a), y}; };
  return apply(x, [](auto a) { return finite_for(a, std::cosh(a)); }, rule);
}

Number tanh(const Number& x) {
  const Rule rule = [](double, double y) {
    return Derivatives{1 - y * y, -2 * y * (1 - y * y), y * y};
  };
  return apply(x, [](auto a) { return std::tanh(a); }, rule, tangent);
}

Number asinh(const Number& x) {
  const Rule rule = [](double a, double) { return of_inverse_root(1, a * a + 1, 2 * a); };
  return apply(x, [](auto a) { return std::asinh(a); }, rule);
}

Number acosh(const Number& x) {
  const Rule rule = [](double a, double) { return of_inverse_root(1, (a - 1) * (a + 1), 2 * a); };
  return apply(x, [](auto a) { return std::acosh(a); }, rule);
}

Number atanh(const Number& x) {
  const Rule rule = [](double a, double) {
    const double first = 1 / ((1 - a) * (1 + a));
    return Derivatives{first, 2 * a * first * first};
  };
  return apply(x, [](auto a) { return std::atanh(a); }, rule, tangent);
}

Number erf(const Number& x) {
  const Rule rule = [](double a, double) { return of_error_function(1, a); };
  return apply(x, [](auto a) { return std::erf(a); }, rule, error_function);
}

Number erfc(const Number& x) {
  const Rule rule = [](double a, double) { return of_error_function(-1, a); };
  return apply(x, [](auto a) { return std::erfc(a); }, rule, error_function);
}

Number lgamma(const Number& x) {
  Number result =
      apply(x, [](auto a) { return reentrant_lgamma(a); }, derivatives_of_lgamma, log_gamma);
  if (x.re < 0) {
    // The reflection formula is a difference, whose terms cancel at the zeros between the poles.
    const double terms = 1 + std::abs(reentrant_lgamma(1 - x.re));
    result = widened(result, log_gamma.ulps * ulp(compute_dtype(x.dtype), terms));
  }
  return open_if(x.re <= round_operand(x).radius && holds_pole(x, 0, 1), result);
}

Number sigmoid(const Number& x) {
  const SeveralSteps charge;
  const Number one = exactly(x.dtype, 1);
  // Either way it is the same function, without an intermediate that overflows. Where that of the
  // usual formula does, it gives 0.
  const Number small = exp(x.re < 0 ? detached(x) : -detached(x));
  Number result = (x.re < 0 ? small : one) / (one + small);
  result.radius += result.re < format_of(x.dtype).min_normal ? result.re : 0;
  return differentiated(result, x, [](double, double y) {
    return Derivatives{y * (1 - y), y * (1 - y) * (1 - 2 * y), y * y};
  });
}

Number less(const Number& x, const Number& y) {
  const Number a = round_operand(x);
  const Number b = round_operand(y);
  const double slack = a.radius + b.radius;
  const bool straddles = slack > 0 && (std::isinf(slack) || distance(a, b) <= slack);
  // A backend may compare an integer that does not fit before wrapping it, or after.
  return open_if(straddles || a.wrapped || b.wrapped, exactly(Dtype::boolean, compare(a, b) < 0));
}

Number either(const Number& first, const Number& second) {
  Number result = with_any_zero_sign(first);
  result.rounded = first.rounded && second.rounded;
  result.may_overflow = first.may_overflow || second.may_overflow;
  if (first.is_finite() && second.is_finite()) {
    result.radius = std::max(first.radius, distance(first, second) + second.radius);
    return result;
  }
  const bool same =
      (first.re == second.re && first.im == second.im) || (first.is_nan() && second.is_nan());
  return open_if(!same || second.is_open(), result);
}

Number branch(const Number& condition, const Number& if_true, const Number& if_false) {
  const Number& taken = condition.re != 0 ? if_true : if_false;
  const Number& other = condition.re != 0 ? if_false : if_true;
  return condition.is_open() ? either(taken, other) : taken;
}

}  // namespace assay::opinfo

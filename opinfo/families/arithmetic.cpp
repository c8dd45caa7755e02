// Pointwise arithmetic of two operands, apart from division.
#include <numbers>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/oracle/promotion.h"
#include "assay/opinfo/patterns/operands.h"

namespace assay::opinfo {
namespace {

void draw_sum(Draw& draw) { draw.coefficient("alpha", draw_operands(draw)); }

/// The factor of the second term of a sum.
Operand alpha_of(const Arguments& arguments, Dtype dtype) {
  Operand alpha = arguments.operand("alpha");
  require(alpha.dtype != Dtype::boolean || dtype == Dtype::boolean,
          "alpha is a bool, but the result is not");
  require(is_exact(alpha.dtype) || can_cast(alpha.dtype, dtype),
          "alpha is of a higher category than the result");
  return alpha;
}

Expected add(const Arguments& arguments) {
  const Binary operands(arguments);
  const Operand alpha = alpha_of(arguments, operands.dtype);
  const Number factor = cast(alpha.at(0), operands.dtype);
  Expected expected =
      operands.compute([=](const Number& x, const Number& y) { return x + factor * y; });
  expected.may_refuse |= !fits(alpha, operands.dtype);
  return expected;
}

/// A backend may add with -alpha. That overflows for the least integer, and for the integer 0 loses
/// a sign.
Expected difference(const Arguments& arguments, const Binary& operands) {
  require(operands.x.dtype != Dtype::boolean && operands.y.dtype != Dtype::boolean,
          "an operand is bool");
  const Operand alpha = alpha_of(arguments, operands.dtype);
  const Number factor = cast(alpha.at(0), operands.dtype);
  Expected expected = operands.compute([=](const Number& x, const Number& y) {
    const Number result = x - factor * y;
    return factor.re == 0 ? with_any_zero_sign(result) : result;
  });
  const bool is_least = factor.re < 0 && factor.re == limits(operands.dtype).lowest;
  expected.may_refuse |= !fits(alpha, operands.dtype) || is_least;
  return expected;
}

Expected sub(const Arguments& arguments) { return difference(arguments, Binary(arguments)); }

Expected rsub(const Arguments& arguments) {
  Binary operands(arguments);
  std::swap(operands.x, operands.y);
  return difference(arguments, operands);
}

Expected mul(const Binary& operands) { return operands.compute(std::multiplies()); }

void draw_pow(Draw& draw) { draw_operands(draw, "exponent"); }

/// PyTorch, like NumPy, takes a square root for these exponents, which differs from pow at -inf
/// and in the sign of zero.
Number pow_or_root(const Number& base, const Number& exponent) {
  const Number result = pow(base, exponent);
  const bool root = std::abs(exponent.re) == 0.5 && std::signbit(base.re);
  return root && (base.re == 0 || std::isinf(base.re)) ? left_open(result) : result;
}

Expected power(const Arguments& arguments) {
  const Binary operands(arguments, "exponent");
  specified_if(operands.dtype != Dtype::boolean);
  if (!operands.y.is_number) {
    Expected expected = operands.compute(pow);
    if (operands.x.is_number) {
      expected.results.front().strides.reset();  // PyTorch does not follow the exponent's layout.
    }
    return expected;
  }
  require(!is_exact(operands.dtype) || operands.y.at(0).re >= 0,
          "an integer is raised to a negative integer");
  return operands.compute(pow_or_root);
}

/// For a function of two real numbers, which makes float32 of integers and bools.
Expected compute_real(Binary operands, Binary::Formula formula) {
  specified_if(!is_complex(operands.dtype));
  operands.dtype = inexact_dtype(operands.dtype);
  return operands.compute(std::move(formula));
}

/// The gradient at the origin is 0. On the negative axis it is that of the half-plane above.
Number angle(const Number& y, const Number& x) {
  if (y.at_rest() == 0 && x.at_rest() == 0) {
    return singular_if(true, atan2(resting(y), resting(x)));
  }
  Number result = atan2(y, x);
  if (y.at_rest() == 0 && y.re < 0 && x.re < 0) {
    result.re += 2 * std::numbers::pi_v<Real>;
  }
  return result;
}

Expected arctangent(const Binary& operands) {
  specified_if(!operands.y.is_number);  // No call in PyTorch passes it a plain number.
  return compute_real(operands, angle);
}

/// The gradient is 0 where the magnitude is. The sign of a NaN need not survive a conversion.
Number with_sign_of(const Number& magnitude, const Number& source) {
  const Number result = std::signbit(source.at_rest()) ? -abs(magnitude) : abs(magnitude);
  return singular_if(magnitude.at_rest() == 0, source.is_nan() ? either(result, -result) : result);
}

Expected copy_sign(const Binary& operands) { return compute_real(operands, with_sign_of); }

}  // namespace

std::vector<OpInfo> arithmetic_families() {
  return {
      {.family = "add", .draw = draw_sum, .oracle = add, .pointwise = true},
      {.family = "sub", .draw = draw_sum, .oracle = sub, .pointwise = true},
      {.family = "rsub", .draw = draw_sum, .oracle = rsub, .pointwise = true},
      binary_family("mul", mul),
      {.family = "pow", .draw = draw_pow, .oracle = power, .pointwise = true},
      binary_family("atan2", arctangent),
      binary_family("copysign", copy_sign),
  };
}

}  // namespace assay::opinfo

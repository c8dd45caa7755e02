// Pointwise arithmetic of two operands, apart from division.
#include <numbers>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/oracle/promotion.h"
#include "assay/opinfo/patterns/operands.h"

namespace assay::opinfo {
namespace {

void draw_sum(Draw& draw) { draw.coefficient("alpha", draw_operands(draw)); }

/// For x + alpha * y.
Meta sum_meta(const Arguments& arguments) {
  const Binary operands(arguments);
  const Operand& alpha = arguments.operand("alpha");
  if (alpha.dtype == Dtype::boolean && operands.dtype != Dtype::boolean) {
    return Meta::invalid("alpha is a bool, but the result is not");
  }
  if (!is_exact(alpha.dtype) && !can_cast(alpha.dtype, operands.dtype)) {
    return Meta::invalid("alpha is of a higher category than the result");
  }
  Meta meta = operands.meta();
  meta.may_refuse |= !fits(alpha, operands.dtype);
  return meta;
}

Expected add(const Arguments& arguments, const Meta& meta) {
  const Number alpha = cast(arguments.number("alpha"), meta.dtype());
  return apply_binary(arguments, meta,
                      [=](const Number& x, const Number& y) { return x + alpha * y; });
}

/// A backend may add with -alpha, which overflows for the least integer.
Meta difference_meta(const Arguments& arguments) {
  const Binary operands(arguments);
  if (operands.x.dtype == Dtype::boolean || operands.y.dtype == Dtype::boolean) {
    return Meta::invalid("an operand is bool");
  }
  Meta meta = sum_meta(arguments);
  const Number alpha = cast(arguments.number("alpha"), operands.dtype);
  meta.may_refuse |= alpha.re < 0 && alpha.wide_re() == format_of(operands.dtype).lowest;
  return meta;
}

/// Adding with -alpha loses a sign for the integer 0.
Number difference(const Number& x, const Number& y, const Number& alpha) {
  const Number result = x - alpha * y;
  return alpha.re == 0 ? with_any_zero_sign(result) : result;
}

Expected sub(const Arguments& arguments, const Meta& meta) {
  const Number alpha = cast(arguments.number("alpha"), meta.dtype());
  return apply_binary(arguments, meta,
                      [=](const Number& x, const Number& y) { return difference(x, y, alpha); });
}

Expected rsub(const Arguments& arguments, const Meta& meta) {
  const Number alpha = cast(arguments.number("alpha"), meta.dtype());
  return apply_binary(arguments, meta,
                      [=](const Number& x, const Number& y) { return difference(y, x, alpha); });
}

Meta product_meta(Binary operands) { return operands.meta(); }

void draw_pow(Draw& draw) { draw_operands(draw, "exponent"); }

/// PyTorch, like NumPy, takes a square root for these exponents, which differs from pow at -inf
/// and in the sign of zero.
Number pow_or_root(const Number& base, const Number& exponent) {
  const Number result = pow(base, exponent);
  const bool root = std::abs(exponent.re) == 0.5 && std::signbit(base.re);
  return root && (base.re == 0 || std::isinf(base.re)) ? left_open(result) : result;
}

Meta power_meta(const Arguments& arguments) {
  const Binary operands(arguments, "exponent");
  if (operands.dtype == Dtype::boolean) {
    return Meta::unspecified();
  }
  if (operands.y.is_number && is_exact(operands.dtype) && operands.y[0].re < 0) {
    return Meta::invalid("an integer is raised to a negative integer");
  }
  Meta meta = operands.meta();
  if (operands.x.is_number) {
    meta.results.front().strides.reset();  // PyTorch does not follow the exponent's layout.
  }
  return meta;
}

Expected power(const Arguments& arguments, const Meta& meta) {
  return apply_binary(arguments, meta, arguments.operand("exponent").is_number ? pow_or_root : pow,
                      "exponent");
}

/// For a function of two real numbers, which makes float32 of integers and bools.
Meta real_function_meta(Binary operands) {
  operands.dtype = inexact_dtype(operands.dtype);
  return is_complex(operands.dtype) ? Meta::unspecified() : operands.meta();
}

/// No call in PyTorch passes it a plain number.
Meta angle_meta(Binary operands) {
  return operands.y.is_number ? Meta::unspecified() : real_function_meta(operands);
}

/// The gradient at the origin is 0.
Number angle(const Number& y, const Number& x) {
  const Number result = atan2(y, x);
  return y.re == 0 && x.re == 0 ? with_open_curvature(detached(result), y, x) : result;
}

/// The gradient is 0 where the magnitude is. The sign of a NaN need not survive a conversion.
Number with_sign_of(const Number& magnitude, const Number& source) {
  const Number plain = std::signbit(source.re) ? -abs(magnitude) : abs(magnitude);
  const Number result = source.is_nan() ? either(plain, -plain) : plain;
  // The usual backward formula multiplies by result / magnitude, whose own derivative only cancels.
  return magnitude.re == 0
             ? with_open_curvature(result, magnitude, source)
             : with_cancelling_curvature(result, magnitude, 2 / std::abs(magnitude.re));
}

}  // namespace

std::vector<OpInfo> arithmetic_families() {
  return {
      {.family = "add", .draw = draw_sum, .meta = sum_meta, .eval = add, .pointwise = true},
      {.family = "sub", .draw = draw_sum, .meta = difference_meta, .eval = sub, .pointwise = true},
      {.family = "rsub",
       .draw = draw_sum,
       .meta = difference_meta,
       .eval = rsub,
       .pointwise = true},
      binary_family("mul", dtypes::all, product_meta, std::multiplies()),
      {.family = "pow", .draw = draw_pow, .meta = power_meta, .eval = power, .pointwise = true},
      binary_family("atan2", dtypes::ordered, angle_meta, angle),
      binary_family("copysign", dtypes::ordered, real_function_meta, with_sign_of),
  };
}

}  // namespace assay::opinfo

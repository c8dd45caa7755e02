// Quotients and remainders.
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/order.h"
#include "assay/opinfo/number/step.h"
#include "assay/opinfo/oracle/promotion.h"
#include "assay/opinfo/patterns/operands.h"

namespace assay::opinfo {
namespace {

/// `whole` says that integers stay integers, so that a divisor of zero has no result.
void draw_division(Draw& draw, bool whole) {
  draw_operands(draw, "other", (whole && is_exact(draw.dtype())) || draw.plan().gradients);
}

void draw_div(Draw& draw) {
  const std::string mode =
      draw.takes("rounding_mode") ? draw.pick("rounding_mode", {"", "trunc", "floor"}) : "";
  if (draw.takes("rounding_mode") && draw.flaw("unknown rounding mode")) {
    draw.set("rounding_mode", std::string("round"));
  } else if (!mode.empty()) {
    draw.set("rounding_mode", mode);
  }
  draw_division(draw, !mode.empty());
}

/// Whether an integer division traps on some hardware, so that refusing it is right too.
bool may_trap(const Binary& operands) {
  const Array x = cast(operands.x, operands.dtype);
  const Array y = cast(operands.y, operands.dtype);
  const auto equals = [](std::int64_t value) {
    return [value](const Number& each) { return each.integer() == value; };
  };
  if (any_element(y, equals(0))) {
    return true;
  }
  const auto is_least = equals(format_of(x.dtype).least_integer);
  const auto overflows = [&](const Number& a, const Number& b) {
    return exactly(Dtype::boolean, is_least(a) && b.re == -1);
  };
  // The first two look at far fewer elements than the last may have to.
  return any_element(y, equals(-1)) && any_element(x, is_least) &&
         any_element(map(Dtype::boolean, x, y, overflows), equals(1));
}

/// For an operator that divides with a whole quotient.
Meta whole_division_meta(Binary operands) {
  if (!dtypes::real_numbers.contains(operands.dtype)) {
    return Meta::unspecified();
  }
  Meta meta = operands.meta();
  meta.may_refuse = meta.may_refuse ||
                    (is_exact(operands.dtype) && count_of(meta.sizes()) > 0 && may_trap(operands));
  return meta;
}

bool is_undefined(const Number& x, const Number& y) { return y.re == 0 || x.wrapped || y.wrapped; }

/// The minimum over -1 wraps.
Number divide_integers(const Number& x, const Number& y, bool down) {
  if (is_undefined(x, y)) {
    return left_open(x);
  }
  if (y.re == -1) {
    return -x;
  }
  const bool inexact = x.integer() % y.integer() != 0;
  const std::int64_t quotient = x.integer() / y.integer();
  return exactly(x.dtype, quotient - (down && inexact && (x.re < 0) != (y.re < 0) ? 1 : 0));
}

Number truncated_quotient(const Number& x, const Number& y) {
  return is_exact(x.dtype) ? divide_integers(x, y, false) : trunc(x / y);
}

/// With an infinite operand, Python's floor division and the floor of the quotient differ.
Number floored_quotient(const Number& x, const Number& y) {
  if (is_exact(x.dtype)) {
    return divide_integers(x, y, true);
  }
  const Number quotient = floor(x / y);
  return std::isinf(x.re) && !quotient.is_nan() ? left_open(quotient) : quotient;
}

Meta whole_quotient_meta(Binary operands) {
  Meta meta = whole_division_meta(operands);
  meta.stepwise = true;
  return meta;
}

Meta div_meta(const Arguments& arguments) {
  Binary operands(arguments);
  const std::string_view mode = arguments.word("rounding_mode");
  if (!arguments.has("rounding_mode")) {
    operands.dtype = inexact_dtype(operands.dtype);
    return operands.meta();
  }
  require(mode == "trunc" || mode == "floor", "the rounding mode is unknown");
  return whole_quotient_meta(operands);
}

Expected div(const Arguments& arguments, const Meta& meta) {
  const std::string_view mode = arguments.word("rounding_mode");
  if (!arguments.has("rounding_mode")) {
    return apply_binary(arguments, meta, std::divides());
  }
  return apply_binary(arguments, meta, mode == "floor" ? floored_quotient : truncated_quotient);
}

/// For rounded operands of a floating dtype. It is exact if they are, and otherwise open where the
/// quotient may be either of two.
Number real_remainder(const Number& x, const Number& y) {
  Number rest = number_of(x.dtype, Ball<Wide>{std::fmod(x.wide_re(), y.wide_re())});
  if (x.is_open() || y.is_open() || (y.radius > 0 && y.radius >= std::abs(y.re))) {
    return left_open(rest);
  }
  if (rest.is_nan() || x.re == 0 || (x.radius == 0 && y.radius == 0)) {
    return rest;
  }
  rest.radius = x.radius + (y.radius == 0 ? 0 : std::trunc(std::abs(x.re / y.re)) * y.radius);
  rest.rounded = false;
  const double to_jump = std::min(std::abs(rest.re), std::abs(y.re) - y.radius - std::abs(rest.re));
  return open_if(to_jump <= rest.radius, rest);
}

/// The remainder is x - quotient * y with a constant quotient, which at a multiple of the divisor
/// states the gradient of the branch that starts there.
Number with_derivatives(const Number& rest, const Number& x, const Number& y) {
  const double quotient = std::rint((x.re - rest.re) / y.re);
  // A derivative divides again, and may round a quotient that is nearly whole to the other side.
  const bool is_close = rest.re != 0 && trunc(x / y).radius > 0;
  return plus_slope(plus_slope(rest, x, 1), y, is_close ? NAN : -quotient);
}

/// What truncating division leaves, which has the dividend's sign.
Number truncated_remainder(const Number& x, const Number& y) {
  if (is_exact(x.dtype)) {
    return is_undefined(x, y) ? left_open(x)
                              : exactly(x.dtype, y.re == -1 ? 0 : x.integer() % y.integer());
  }
  const Number rest = real_remainder(round_operand(x), round_operand(y));
  return (x.node | y.node) != 0 ? with_derivatives(rest, x, y) : rest;
}

/// What flooring division leaves, which has the divisor's sign. Python gives that sign to a zero
/// too, and PyTorch the dividend's.
Number floored_remainder(const Number& x, const Number& y) {
  const Number rest = truncated_remainder(x, y);
  const bool opposed = rest.re != 0 && (rest.re < 0) != (y.re < 0);
  return with_any_zero_sign(opposed ? rest + y : rest);
}

OpInfo whole_division(std::string_view family, Meta (*meta)(Binary), BinaryFormula formula,
                      std::vector<std::string_view> without_gradient = {}) {
  OpInfo info = binary_family(family, dtypes::ordered, meta, std::move(formula));
  info.draw = [](Draw& draw) { draw_division(draw, true); };
  info.without_gradient = std::move(without_gradient);
  return info;
}

}  // namespace

std::vector<OpInfo> division_families() {
  return {
      {.family = "div",
       .draw = draw_div,
       .meta = div_meta,
       .eval = div,
       .pointwise = true,
       .words = {"trunc", "floor"}},
      whole_division(
          "floor_divide", whole_quotient_meta, floored_quotient,
          {"floor_divide", "floor_divide.Scalar", "floor_divide_.Scalar", "floor_divide_.Tensor"}),
      whole_division("fmod", whole_division_meta, truncated_remainder),
      whole_division("remainder", whole_division_meta, floored_remainder,
                     {"remainder.Scalar_Tensor"}),
  };
}

}  // namespace assay::opinfo

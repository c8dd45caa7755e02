// Pointwise arithmetic of three operands.
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/oracle/promotion.h"
#include "assay/opinfo/patterns/operands.h"

namespace assay::opinfo {
namespace {

void draw_addcmul(Draw& draw) {
  draw.coefficient("value", draw_three_operands(draw, "tensor1", "tensor2"));
}

void draw_addcdiv(Draw& draw) {
  draw.coefficient("value", draw_three_operands(draw, "tensor1", "tensor2", draw.plan().gradients));
}

Meta with_value(const Arguments& arguments, const Ternary& operands) {
  const bool may_refuse = may_refuse_to_convert(arguments.operand("value"), operands.dtype);
  Meta meta = operands.meta();
  meta.may_refuse |= may_refuse;
  return meta;
}

Meta addcmul_meta(const Arguments& arguments) {
  const Ternary operands(arguments, "tensor1", "tensor2");
  return operands.dtype == Dtype::boolean ? Meta::unspecified() : with_value(arguments, operands);
}

Meta addcdiv_meta(const Arguments& arguments) {
  const Ternary operands(arguments, "tensor1", "tensor2");
  return is_exact(operands.y.dtype) && is_exact(operands.z.dtype)
             ? Meta::invalid("tensor1 and tensor2 are both integers")
             : with_value(arguments, operands);
}

/// self + value x (tensor1 `Combine` tensor2). The factor may go in first or last, which decides
/// what overflows or underflows.
template <class Combine>
Expected add_combined(const Arguments& arguments, const Meta& meta) {
  const auto formula = [factor = cast(arguments.number("value"), meta.dtype())](
                           const Number& x, const Number& a, const Number& b) {
    return either(x + Combine()(factor * a, b), x + factor * Combine()(a, b));
  };
  return apply_ternary(arguments, meta, formula, "tensor1", "tensor2");
}

void draw_lerp(Draw& draw) {
  draw_three_operands(draw, "end", "weight");
  // Under promotion, `end` would hardly ever have the dtype that it must have.
  if (draw.plan().promotion && !draw.flaw("end has another dtype")) {
    TensorSpec end = std::get<TensorSpec>(draw.argument("end"));
    end.dtype = draw.dtype();
    draw.set("end", std::move(end));
  }
}

/// From either end: PyTorch starts from the nearer one.
Number interpolate(const Number& start, const Number& end, const Number& weight) {
  const SeveralSteps charge;
  const Number span = end - start;
  const Number forwards = start + weight * span;
  if (weight.magnitude() + weight.radius < 0.499) {
    return with_any_zero_sign(forwards);
  }
  return either(forwards, end - span * (exactly(weight.dtype, 1) - weight));
}

Meta lerp_meta(const Arguments& arguments) {
  Ternary operands(arguments, "end", "weight");
  require(operands.y.dtype == operands.x.dtype, "end does not have the dtype of self");
  require(operands.z.dtype == operands.x.dtype || operands.z.rank() == 0,
          "the weight does not have the dtype of self");
  if (!operands.z.is_number) {
    return operands.meta();
  }
  operands.dtype = operands.x.dtype;
  const bool may_refuse = may_refuse_to_convert(operands.z, operands.dtype);
  Meta meta = operands.meta();
  meta.may_refuse |= may_refuse;
  return meta;
}

Expected lerp(const Arguments& arguments, const Meta& meta) {
  return apply_ternary(arguments, meta, interpolate, "end", "weight");
}

}  // namespace

std::vector<OpInfo> ternary_families() {
  return {
      {.family = "addcmul",
       .draw = draw_addcmul,
       .meta = addcmul_meta,
       .eval = add_combined<std::multiplies<>>,
       .pointwise = true},
      {.family = "addcdiv",
       .draw = draw_addcdiv,
       .meta = addcdiv_meta,
       .eval = add_combined<std::divides<>>,
       .pointwise = true},
      {.family = "lerp",
       .dtypes = dtypes::inexact,
       .draw = draw_lerp,
       .meta = lerp_meta,
       .eval = lerp,
       .pointwise = true},
  };
}

}  // namespace assay::opinfo

#include "assay/opinfo/patterns/operands.h"

#include <numeric>

#include "assay/opinfo/oracle/promotion.h"
#include "assay/opinfo/patterns/pointwise.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

Dtype draw_operands(Draw& draw, std::string_view second, bool nonzero) {
  const Shape sizes = draw.shape();
  const bool two_tensors = draw.takes_tensor("self") && draw.takes_tensor(second);
  const auto [first_sizes, second_sizes] =
      two_tensors ? draw.broadcast_pair(sizes) : std::pair(sizes, sizes);
  const Dtype first = draw.operand("self", first_sizes);
  return promote(first, draw.operand(second, second_sizes, nonzero));
}

Dtype draw_three_operands(Draw& draw, std::string_view second, std::string_view third,
                          bool nonzero) {
  const Shape sizes = draw.shape();
  const auto [first_sizes, second_sizes] =
      draw.takes_tensor(second) ? draw.broadcast_pair(sizes) : std::pair(sizes, sizes);
  const bool third_broadcasts = draw.takes_tensor(third) && draw.maybe("third broadcasts");
  const Shape third_sizes = third_broadcasts ? draw.broadcastable(third, sizes) : sizes;
  const Dtype first = draw.operand("self", first_sizes);
  const Dtype pair = promote(first, draw.operand(second, second_sizes));
  return promote(pair, draw.operand(third, third_sizes, nonzero));
}

Binary::Binary(const Arguments& arguments, std::string_view second)
    : x(arguments.operand("self")), y(arguments.operand(second)), dtype(common_dtype({&x, &y})) {
  specified_if(!x.is_number || !y.is_number);
}

Ternary::Ternary(const Arguments& arguments, std::string_view second, std::string_view third)
    : x(arguments.tensor("self")),
      y(arguments.operand(second)),
      z(arguments.operand(third)),
      dtype(common_dtype({&x, &y, &z})) {}

Array apply_binary(const Arguments& arguments, const Meta& meta, BinaryFormula formula,
                   std::string_view second) {
  return map(meta.dtype(), promoted(arguments, "self", meta), promoted(arguments, second, meta),
             std::move(formula));
}

Array apply_ternary(const Arguments& arguments, const Meta& meta, TernaryFormula formula,
                    std::string_view second, std::string_view third) {
  return map(meta.dtype(), promoted(arguments, "self", meta), promoted(arguments, second, meta),
             promoted(arguments, third, meta), std::move(formula));
}

OpInfo binary_family(std::string_view family, DtypeSet dtypes, Meta (*meta)(Binary),
                     BinaryFormula formula) {
  return {
      .family = family,
      .dtypes = dtypes,
      .draw = [](Draw& draw) { draw_operands(draw); },
      .meta = [meta](const Arguments& arguments) { return meta(Binary(arguments)); },
      .eval = [formula = std::move(formula)](
                  const Arguments& arguments,
                  const Meta& known) { return apply_binary(arguments, known, formula); },
      .pointwise = true,
  };
}

bool may_refuse_to_convert(const Operand& value, Dtype dtype) {
  if (!is_complex(dtype) && dtype != Dtype::boolean) {
    specified_if(!std::isnan(value[0].im));
    require(value[0].im == 0, "the value is complex, but the result is not");
  }
  return !fits(value[0], dtype) || !can_cast(value.dtype, dtype);
}

}  // namespace assay::opinfo

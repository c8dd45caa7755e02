// Choosing between two operands by a mask. `where` with the condition alone finds its nonzeros.
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/oracle/promotion.h"
#include "assay/opinfo/patterns/indices.h"
#include "assay/opinfo/patterns/operands.h"
#include "assay/opinfo/patterns/pointwise.h"

namespace assay::opinfo {
namespace {

void draw_mask(Draw& draw, std::string_view name, const Shape& sizes) {
  const Dtype dtype = draw.flaw("mask is not bool") ? Dtype::float32 : Dtype::boolean;
  const Values truth = draw.pick("truth", {Values::normal, Values::positive, Values::negative});
  draw.auxiliary(name, sizes, dtype, {truth});
}

Number chosen(const Number& condition, const Number& if_true, const Number& if_false) {
  return condition.re != 0 ? if_true : if_false;
}

void draw_where(Draw& draw) {
  const Shape sizes = draw.shape();
  if (!draw.takes("self")) {
    draw.tensor("condition", sizes);
    return;
  }
  draw_mask(draw, "condition", draw.broadcastable("condition", sizes));
  const auto [first, second] = draw.broadcast_pair(sizes);
  draw.operand("self", first);
  if (draw.takes_tensor("other")) {
    draw.tensor("other", second);
  } else {
    draw.operand("other", second);
  }
}

/// With the condition alone: one vector of coordinates for each dimension.
Meta where_meta(const Arguments& arguments) {
  const Operand& condition = arguments.tensor("condition");
  if (!arguments.has("self")) {
    Meta meta;
    meta.results.assign(
        std::max(condition.rank(), 1L),
        {.dtype = Dtype::int64, .sizes = {count_nonzero(condition)}, .any_strides = true});
    meta.gives_indices = true;
    return meta;
  }
  specified_if(condition.dtype != Dtype::uint8);  // Deprecated.
  require(condition.dtype == Dtype::boolean, "the condition is not bool");
  const Operand& x = arguments.operand("self");
  const Operand& y = arguments.operand("other");
  return pointwise_meta({&condition, &x, &y}, common_dtype({&x, &y}));
}

Expected where(const Arguments& arguments, const Meta& meta) {
  const Operand& condition = arguments.tensor("condition");
  if (!arguments.has("self")) {
    Expected expected;
    expected.results = nonzero_coordinates(condition);
    return expected;
  }
  return map(meta.dtype(), condition, promoted(arguments, "self", meta),
             promoted(arguments, "other", meta), chosen);
}

void draw_masked_fill(Draw& draw) {
  const auto [sizes, mask_sizes] = draw.broadcast_pair(draw.shape());
  draw.tensor("self", sizes);
  draw_mask(draw, "mask", mask_sizes);
  const bool has_dimensions = draw.takes_tensor("value") && draw.flaw("value has dimensions");
  draw.operand("value", has_dimensions ? Shape{1} : Shape{});
}

Meta masked_fill_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const Operand& mask = arguments.tensor("mask");
  const Operand& value = arguments.operand("value");
  // PyTorch only warns of this, as deprecated.
  specified_if(arguments.schema().form != Form::inplace || !self.geometry.may_overlap_itself());
  require(mask.dtype == Dtype::boolean, "the mask is not bool");
  require(value.rank() == 0, "the value is not 0-dim");
  const bool may_refuse = may_refuse_to_convert(value, self.dtype);
  Meta meta = Result{self.dtype, broadcast(mask.sizes, self.sizes)};
  meta.may_refuse = may_refuse;
  return meta;
}

Expected masked_fill(const Arguments& arguments, const Meta& meta) {
  return map(meta.dtype(), arguments.tensor("mask"), cast(arguments.operand("value"), meta.dtype()),
             arguments.tensor("self"), chosen);
}

}  // namespace

std::vector<OpInfo> where_families() {
  return {
      {.family = "where",
       .draw = draw_where,
       .meta = where_meta,
       .eval = where,
       .roles = {{"condition", Role::mask}},
       .pointwise = true},
      {.family = "masked_fill",
       .draw = draw_masked_fill,
       .meta = masked_fill_meta,
       .eval = masked_fill,
       .roles = {{"mask", Role::mask}},
       .pointwise = true},
  };
}

}  // namespace assay::opinfo

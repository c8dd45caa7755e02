// Dropout. Its output, and so its gradient, follows the mask that the backend returns.
#include <memory>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/patterns/options.h"
#include "assay/opinfo/patterns/randomness.h"

namespace assay::opinfo {
namespace {

Number masked_and_scaled(const Number& x, const Number& kept, const Number& scale) {
  return product_in_any_order({x, cast(kept, x.dtype), scale});
}

void draw_dropout(Draw& draw) {
  draw.tensor("input", draw.shape());
  draw.set("p", draw.flaw("p above 1") ? 1.5
                : draw.flaw("negative p")
                    ? -0.5
                    : draw.pick("p", {0.5, 0.1, 0.75, 0.0, 1.0, rare_chance}));
  draw.set("train", draw.pick<Argument>("train", {Scalar(true), Scalar(false), {}}));
}

bool trains(const Arguments& arguments) {
  return !arguments.has("train") || arguments.flag("train");
}

Meta dropout_meta(const Arguments& arguments) {
  const Operand& input = arguments.tensor("input");
  const double dropped = arguments.real("p");
  const bool is_chance = dropped >= 0 && dropped <= 1;
  specified_if(is_chance || (trains(arguments) && input.count() > 0));
  require(is_chance, "p is not between 0 and 1");
  Meta meta = like(input);
  meta.results.push_back({Dtype::boolean, input.sizes});
  meta.follows_choices = meta.has_joint_rule = trains(arguments) && dropped < 1;
  return meta;
}

Expected dropout(const Arguments& arguments, const Meta&) {
  const Operand& input = arguments.tensor("input");
  const Dtype dtype = input.dtype;
  const double dropped = arguments.real("p");
  if (!trains(arguments)) {
    return {input, constant_array(input.sizes, exactly(Dtype::boolean, 1))};
  }
  if (dropped == 1) {
    // A backend may multiply by 0, or not look at the input.
    const Number zero = with_any_zero_sign(exactly(dtype, 0));
    const auto gone = [zero](const Number& x) { return open_if(!x.is_finite(), zero); };
    return {map(dtype, input, gone), constant_array(input.sizes, exactly(Dtype::boolean, 0))};
  }
  const Number chance = exactly(Dtype::float64, 1 - dropped);
  Expected expected = coin_draws(Dtype::boolean, constant_array(input.sizes, chance));
  const auto formula = [scale = exactly(dtype, 1) / cast(chance, dtype)](const Number& x,
                                                                         const Number& kept) {
    return kept.radius > 0 ? left_open(x) : masked_and_scaled(x, kept, scale);
  };
  const Array& mask =
      arguments.choices.empty() ? expected.results.front() : arguments.choices.back();
  expected.results.insert(expected.results.begin(), map(dtype, input, mask, formula));
  return expected;
}

void draw_dropout_backward(Draw& draw) {
  const Shape sizes = draw.shape();
  draw.tensor("grad_output", sizes);
  Shape own = sizes;
  if (!own.empty() && draw.flaw("mask of another shape")) {
    own.back() += 2;
  }
  draw.auxiliary("mask", own, Dtype::boolean,
                 {draw.pick("truth", {Values::normal, Values::positive, Values::negative})});
  draw.set("scale", draw.pick("scale", {2.0, 1 / 0.9, 1.0, 0.0, -0.3}));
}

Meta dropout_backward_meta(const Arguments& arguments) {
  const Operand& gradient = arguments.tensor("grad_output");
  const Operand& mask = arguments.tensor("mask");
  specified_if(mask.dtype == Dtype::boolean);  // CUDA takes no other.
  return Result{gradient.dtype, broadcast(gradient.sizes, mask.sizes)};
}

Expected dropout_backward(const Arguments& arguments, const Meta& meta) {
  const Number scale = cast(arguments.number("scale"), meta.dtype());
  return map(
      meta.dtype(), arguments.tensor("grad_output"), arguments.tensor("mask"),
      [scale](const Number& x, const Number& kept) { return masked_and_scaled(x, kept, scale); });
}

}  // namespace

std::vector<OpInfo> dropout_families() {
  return {
      {.family = "native_dropout",
       .dtypes = dtypes::inexact,
       .draw = draw_dropout,
       .meta = dropout_meta,
       .eval = dropout,
       .roles = {{"out1", Role::mask}},
       .random = true},
      {.family = "native_dropout_backward",
       .dtypes = dtypes::inexact,
       .draw = draw_dropout_backward,
       .meta = dropout_backward_meta,
       .eval = dropout_backward,
       .roles = {{"mask", Role::mask}}},
  };
}

}  // namespace assay::opinfo

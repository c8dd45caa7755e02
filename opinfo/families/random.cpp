// Operators that draw from a distribution.
#include <algorithm>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/options.h"
#include "assay/opinfo/patterns/randomness.h"

namespace assay::opinfo {
namespace {

/// Whether no element lies outside of the closed interval, or is NaN.
bool lies_between(const Array& array, double low, double high) {
  return !any_element(array, [=](const Number& x) { return !(x.re >= low && x.re <= high); });
}

void refill(Draw& draw, std::string_view name, Fill fill) {
  auto tensor = std::get<TensorSpec>(draw.argument(name));
  tensor.fill = std::move(fill);
  draw.set(name, tensor);
}

void draw_factory(Draw& draw) {
  draw_size(draw, draw.shape());
  draw_tensor_options(draw);
  draw_generator(draw);
}

Meta factory_meta(const Arguments& arguments) {
  const Dtype dtype = requested_dtype(arguments);
  return is_exact(dtype) ? Meta::unspecified() : random_meta(dtype, requested_size(arguments));
}

Expected rand(const Arguments&, const Meta& meta) {
  return uniform_draws(meta.dtype(), meta.sizes(), 0, 1);
}

Expected randn(const Arguments&, const Meta& meta) {
  return normal_draws(constant_array(meta.sizes(), exactly(meta.dtype(), 0)),
                      constant_array(meta.sizes(), exactly(Dtype::float64, 1)));
}

void draw_randperm(Draw& draw) {
  const std::int64_t count = count_of(draw.shape(0, 1));
  draw.set_int("n", draw.flaw("negative n") ? -1 : draw.flaw("n beyond the dtype") ? 2050 : count);
  draw_tensor_options(draw, Dtype::int64);
  if (draw.takes("dtype") && draw.dtype() == Dtype::int64 && draw.maybe("dtype is None")) {
    draw.set("dtype", {});
  }
  draw_generator(draw);
}

Meta randperm_meta(const Arguments& arguments) {
  const Dtype dtype = requested_dtype(arguments, Dtype::int64);
  specified_if(dtype != Dtype::boolean && !is_complex(dtype));
  const std::int64_t count = arguments.integer("n");
  require(count >= 0, "n is negative");
  require(count - 1 <= (is_exact(dtype) ? format_of(dtype).max : 2 / format_of(dtype).epsilon),
          "the dtype cannot hold every number below n");
  return random_meta(dtype, {count});
}

Expected randperm(const Arguments&, const Meta& meta) {
  return permutation_draws(meta.dtype(), meta.sizes().front());
}

void draw_uniform(Draw& draw) {
  using Bounds = std::pair<double, double>;
  draw.tensor("self", draw.shape());
  const Bounds bounds =
      draw.flaw("from above to") ? Bounds(2, 1)
      : draw.flaw("beyond the dtype")
          ? Bounds(-1e308, 1e308)
          : draw.pick<Bounds>("bounds",
                              {{0, 1}, {-1, 1}, {2.5, 7}, {-0.03, -0.01}, {100, 101}, {2, 2}});
  draw.set("from", bounds.first);
  draw.set("to", bounds.second);
  draw_generator(draw);
}

Meta uniform_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const double from = arguments.real("from");
  const double to = arguments.real("to");
  const bool fitting = std::max({-from, to, to - from}) <= format_of(self.dtype).max;
  // With nothing to draw, PyTorch checks the bounds for some dtypes only.
  specified_if(self.count() > 0 || (from <= to && fitting));
  require(from <= to, "from is above to");
  require(fitting, "a bound, or their distance, does not fit the dtype");
  return random_meta(self.dtype, self.sizes);
}

Expected uniform(const Arguments& arguments, const Meta& meta) {
  return uniform_draws(meta.dtype(), meta.sizes(), arguments.real("from"), arguments.real("to"));
}

void draw_deviation(Draw& draw, const Shape& sizes) {
  const bool negative = draw.flaw("negative std");
  if (!draw.takes_tensor("std")) {
    draw.set("std", negative ? -1.0 : draw.pick("std", {1.0, 2.5, 0.02, 0.0}));
    return;
  }
  draw.tensor("std", sizes);
  // With zeros, each mean shows exactly where it belongs.
  refill(draw, "std",
         negative
             ? Fill{Values::lone, {1.0, -0.5}}
             : draw.pick<Fill>("std", {{Values::positive},
                                       {Values::listed, {2.0}},
                                       {Values::listed, {0.0, 3.0, 0.0, 0.0, 0.01, 40.0, 0.0}}}));
}

void draw_normal(Draw& draw) {
  std::pair<Shape, Shape> sizes;
  if (draw.takes("size")) {
    draw_size(draw, draw.shape());
    draw_tensor_options(draw);
  } else if (draw.takes("self")) {
    draw.tensor("self", draw.shape());
  } else if (draw.takes_tensor("mean") && draw.takes_tensor("std")) {
    sizes = draw.broadcast_pair(draw.shape());
  } else {
    sizes.first = sizes.second = draw.shape();
  }
  if (draw.takes_tensor("mean")) {
    draw.tensor("mean", sizes.first);
  } else {
    draw.set("mean", draw.pick("mean", {0.0, 1.5, -30.0}));
  }
  draw_deviation(draw, sizes.second);
  draw_generator(draw);
}

Meta normal_meta(const Arguments& arguments) {
  const Operand& mean = arguments.operand("mean");
  const Operand& deviation = arguments.operand("std");
  const Result model = arguments.has("size")
                           ? Result{requested_dtype(arguments), requested_size(arguments)}
                           : like(arguments.has("self") ? arguments.tensor("self")
                                  : mean.is_number      ? deviation
                                                        : mean);
  // PyTorch's kernel and its decomposition promote two tensors differently.
  specified_if(!is_exact(model.dtype) && (deviation.is_number || (deviation.dtype == model.dtype &&
                                                                  is_floating(model.dtype))));
  // It adds a real mean to both parts of a complex element, which nothing documents.
  specified_if(!is_complex(model.dtype) || !mean.is_number || mean[0].re == 0);
  const Shape sizes = broadcast(model.sizes, deviation.sizes);
  require(lies_between(deviation, 0, HUGE_VAL), "std is negative or NaN");
  return random_meta(model.dtype, sizes);
}

Expected normal(const Arguments& arguments, const Meta& meta) {
  return normal_draws(expand(cast(arguments.operand("mean"), meta.dtype()), meta.sizes()),
                      expand(arguments.operand("std"), meta.sizes()));
}

Fill draw_chances(Draw& draw) {
  if (draw.flaw("chance out of range")) {
    return {Values::lone, {0.5, draw.random().coin() ? 1.5 : -0.5}};
  }
  // With zeros and ones, each chance shows exactly where it belongs.
  return {Values::listed,
          draw.pick<std::vector<Scalar>>(
              "chances", {{0.0, 0.875, 1.0, 0.125, 0.5, 0.03, 0.97},
                          {0.5},
                          {0.1},
                          {rare_chance},
                          {1.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0}})};
}

void draw_bernoulli(Draw& draw) {
  const Shape sizes = draw.shape();
  draw.tensor("self", sizes);
  if (draw.takes_tensor("p")) {
    Shape own = draw.broadcastable("p", sizes);
    if (!own.empty() && draw.flaw("p does not broadcast")) {
      own.back() = sizes.back() + 2;
    }
    draw.tensor("p", own, is_exact(draw.dtype()) ? std::optional(Dtype::float32) : std::nullopt);
    refill(draw, "p", draw_chances(draw));
  } else if (draw.takes("p")) {
    draw.set("p", draw.flaw("p above 1") ? 1.5
                  : draw.flaw("negative p")
                      ? -0.5
                      : draw.pick("p", {0.5, 0.1, 0.75, 0.0, 1.0, rare_chance}));
  } else {
    refill(draw, "self", draw_chances(draw));
  }
  draw_generator(draw);
}

Meta bernoulli_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const Operand& chances = arguments.has("p") ? arguments.operand("p") : self;
  specified_if(is_floating(chances.dtype));
  // Beside an empty self, PyTorch does not look at a tensor of chances.
  const bool valid = lies_between(chances, 0, 1);
  specified_if(self.count() > 0 || chances.is_number || (valid && chances.sizes == self.sizes));
  require(valid, "a chance is not between 0 and 1");
  require_broadcast_to(chances.sizes, self.sizes);
  return random_meta(self.dtype, self.sizes);
}

Expected bernoulli(const Arguments& arguments, const Meta& meta) {
  return coin_draws(meta.dtype(),
                    expand(arguments.operand(arguments.has("p") ? "p" : "self"), meta.sizes()));
}

}  // namespace

std::vector<OpInfo> random_families() {
  return {
      {.family = "rand", .draw = draw_factory, .meta = factory_meta, .eval = rand, .random = true},
      {.family = "randn",
       .draw = draw_factory,
       .meta = factory_meta,
       .eval = randn,
       .random = true},
      {.family = "randperm",
       .draw = draw_randperm,
       .meta = randperm_meta,
       .eval = randperm,
       .random = true},
      {.family = "uniform",
       .dtypes = dtypes::inexact,
       .draw = draw_uniform,
       .meta = uniform_meta,
       .eval = uniform,
       .random = true},
      {.family = "normal",
       .dtypes = dtypes::inexact,
       .draw = draw_normal,
       .meta = normal_meta,
       .eval = normal,
       .without_gradient = {"normal_functional"},
       .random = true},
      {.family = "bernoulli",
       .dtypes = dtypes::ordered,
       .draw = draw_bernoulli,
       .meta = bernoulli_meta,
       .eval = bernoulli,
       .without_gradient = {"bernoulli.p"},
       .random = true},
  };
}

}  // namespace assay::opinfo

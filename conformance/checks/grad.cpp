// The check `grad`: the gradient for each input, against that of the oracle.
#include "assay/conformance/checks/gradients.h"
#include "assay/conformance/checks/record.h"
#include "assay/conformance/model/differentiable.h"
#include "assay/conformance/model/gradient.h"

namespace assay::conformance::checks {
namespace {

Recipes for_real_sizes() {
  Recipes recipes = {at_real_size("tiles", Growth::tiles, 4e4),
                     at_real_size("whole tiles", Growth::whole_tiles, 4e4),
                     at_real_size("models", Growth::models, 2e5),
                     at_real_size("masked runs", Growth::masked_runs, 2e4)};
  recipes.front().groups = {{float32}, {float16, bfloat16}};
  for (Recipe& recipe : recipes) {
    recipe.plan.values = {Values::normal};
    recipe.plan.max_rank = 3;
    recipe.plan.seed_step = seed_step_of_subsets;
    recipe.plan.gradients = true;
  }
  return recipes;
}

Recipes recipes(const Schema& schema) {
  const Groups groups = {{float64}, {float32}, {float16, bfloat16, complex64, complex128}};
  const Plan longer = differentiable({long_16, long_256, area_256, long_1024}, 4, 120);
  const Plan vectors = differentiable({long_16}, 3, 120);
  Plan mixed = differentiable({small}, 2, 6);
  mixed.layouts = false;
  mixed.promotion = true;
  const Recipes for_all = {
      {.name = "small",
       .groups = groups,
       .plan = differentiable({small, with_ones, square, empty}, 5, 24),
       .smoke_rows = 4},
      {.name = "long", .groups = {{float32, float64}}, .plan = longer, .rows = 16},
      {.name = "long halves", .groups = one_each({float16, bfloat16}), .plan = vectors, .rows = 4},
      {.name = "mixed dtypes",
       .groups = {{float32, float64, float16, complex64}},
       .plan = mixed,
       .smoke_rows = 2},
  };
  return has_working_dimensions(schema) ? for_all + for_real_sizes() : for_all;
}

}  // namespace

const CheckRecord grad = {
    .procedure = Procedure::backward,
    .applies = is_differentiable,
    .admits = admits_gradient,
    .recipes = recipes,
    .judge = judge_gradient,
    .needs = ASSAY_CAN_AUTOGRAD,
    .needs_elements = true,
};

}  // namespace assay::conformance::checks

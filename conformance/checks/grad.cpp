// The check `grad`: the gradient for each input, against that of the oracle.
#include "assay/conformance/checks/gradients.h"
#include "assay/conformance/checks/record.h"
#include "assay/conformance/model/differentiable.h"
#include "assay/conformance/model/gradient.h"

namespace assay::conformance::checks {
namespace {

Recipes for_real_sizes() {
  const auto recipe = [](std::string_view name, Groups groups, Growth growth, double effort) {
    Plan plan = grown(growth);
    plan.values = {Values::normal};
    plan.seed_step = seed_step_of_subsets;
    plan.gradients = true;
    return Recipe{.name = name, .groups = std::move(groups), .plan = plan, .effort = effort};
  };
  return {recipe("tiles", {{float32}, {float16, bfloat16}}, Growth::tiles, 4e4),
          recipe("whole tiles", {usual_floating}, Growth::whole_tiles, 4e4),
          recipe("models", {usual_floating}, Growth::models, 2e5),
          recipe("masked runs", {usual_floating}, Growth::masked_runs, 2e4)};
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
};

}  // namespace assay::conformance::checks

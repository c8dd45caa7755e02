// The check `gradgrad`: the gradient of the gradient, for the inputs and the cotangents.
#include "assay/conformance/checks/gradients.h"
#include "assay/conformance/checks/record.h"
#include "assay/conformance/model/differentiable.h"

namespace assay::conformance::checks {
namespace {

Recipes recipes(const Schema&) {
  const Plan tiny = differentiable({small, with_ones}, 3, 6);
  return {
      {.name = "small", .groups = {{float64, float32, complex128}}, .plan = tiny, .smoke_rows = 3}};
}

}  // namespace

const CheckRecord gradgrad = {
    .procedure = Procedure::double_backward,
    .applies = is_differentiable,
    .admits = admits_gradient,
    .recipes = recipes,
    .judge = judge_gradient,
    .needs = ASSAY_CAN_AUTOGRAD,
    .needs_elements = true,
};

}  // namespace assay::conformance::checks

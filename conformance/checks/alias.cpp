// The check `alias`: a view shares its base's memory, and any other result shares none.
#include "assay/conformance/case/properties.h"
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

Recipes recipes(const Schema& schema) {
  const Plan plan{.sizes = up_to_16, .layouts = true};
  if (schema.form == Form::view) {
    return {{.name = "views", .groups = by_kind, .plan = plan, .smoke_rows = 6}};
  }
  // Every other check also sees that a copy is one.
  return {
      {.name = "copies", .groups = {{float32, int64}}, .plan = plan, .rows = 24, .smoke_rows = 3}};
}

}  // namespace

const CheckRecord alias = {
    .procedure = Procedure::one_call,
    .applies = takes_tensor,
    .admits = every_call,
    .recipes = recipes,
    .judge = judge_call,
};

}  // namespace assay::conformance::checks

// The check `alias`: a view shares its base's memory, and any other result shares none.
#include "assay/conformance/case/properties.h"
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

Recipes recipes(const Schema& schema) {
  const Groups groups = schema.form == Form::view ? by_kind : Groups{{float32, int64}};
  return {{.groups = groups, .plan = {.sizes = up_to_16, .layouts = true}, .smoke_rows = 6}};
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

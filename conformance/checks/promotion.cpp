// The check `promotion`: operands, numbers and targets of different dtypes.
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

Recipes recipes(const Schema&) {
  const Plan forms{.values = {Values::normal, Values::wide, Values::special, Values::clustered},
                   .max_rank = 2,
                   .max_small_count = 20,
                   .hard_scalars = true,
                   .promotion = true};
  // Enough elements that each conversion meets each kind of tie and every special value.
  const Plan conversions{
      .values = {Values::halfway, Values::grid}, .lengths = {109}, .promotion = true};
  const Plan strided{
      .sizes = up_to_256, .max_rank = 4, .layouts = true, .odd_outs = true, .promotion = true};
  const Plan some_large{
      .sizes = large, .values = {Values::counts}, .max_rank = 2, .promotion = true};
  return {
      {.groups = one_each(all), .plan = forms, .smoke_rows = 4},
      {.groups = one_each(all), .plan = conversions},
      {.groups = {all}, .plan = strided, .smoke_rows = 6},
      {.groups = {all}, .plan = some_large, .rows = 12},
  };
}

}  // namespace

const CheckRecord promotion = {
    .procedure = Procedure::one_call,
    .applies = every_overload,
    .admits = every_call,
    .recipes = recipes,
    .judge = judge_call,
};

}  // namespace assay::conformance::checks

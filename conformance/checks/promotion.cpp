// The check `promotion`: operands, numbers and targets of different dtypes.
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

Recipes recipes(const Schema& schema) {
  // Each dtype on its own meets every other with each kind of value. The members of a list differ
  // among themselves too, which would make that twelve times as many cases.
  const Groups groups = opinfo::opinfo_of(schema).maps_lists ? by_kind : one_each(all);
  const Plan forms{.values = {Values::normal, Values::wide, Values::special, Values::clustered},
                   .max_rank = 2,
                   .max_small_count = 20,
                   .hard_scalars = true,
                   .promotion = true};
  // Enough elements that each conversion meets each kind of tie and every special value.
  const Plan conversions{.values = {Values::halfway, Values::grid},
                         .lengths = {109},
                         .promotion = true,
                         .one_member = true};
  const Plan strided{
      .sizes = up_to_16, .max_rank = 4, .layouts = true, .odd_outs = true, .promotion = true};
  const Plan some_large{
      .sizes = large, .values = {Values::counts}, .max_rank = 2, .promotion = true};
  return {
      {.name = "forms", .groups = groups, .plan = forms, .smoke_rows = 7},
      {.name = "conversions", .groups = groups, .plan = conversions},
      {.name = "strided", .groups = {all}, .plan = strided, .rows = 160, .smoke_rows = 16},
      {.name = "large", .groups = {all}, .plan = some_large, .rows = 4},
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

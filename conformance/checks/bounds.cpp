// The check `bounds`: the lengths at which a loop runs past the end of a tensor, or stops short.
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

Recipes recipes(const Schema&) {
  return {
      {.name = "tails", .groups = {all}, .plan = {.lengths = tail_lengths}, .smoke_rows = 6},
      {.name = "strided tails",
       .groups = float32_and_rest,
       .plan = {.lengths = {1, 3, 8, 17, 33, 64, 131}, .layouts = true},
       .smoke_rows = 4},
      {.name = "empty",
       .groups = {all},
       .plan = {.sizes = {empty, with_ones}, .layouts = true},
       .rows = 100,
       .smoke_rows = 6},
  };
}

}  // namespace

const CheckRecord bounds = {
    .procedure = Procedure::one_call,
    .applies = every_overload,
    .admits = every_call,
    .recipes = recipes,
    .judge = judge_call,
};

}  // namespace assay::conformance::checks

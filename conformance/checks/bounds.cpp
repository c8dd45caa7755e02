// The check `bounds`: the lengths at which a loop runs past the end of a tensor, or stops short.
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

Recipes recipes(const Schema&) {
  return {
      {.groups = by_kind, .plan = {.lengths = tail_lengths, .layouts = true}, .smoke_rows = 6},
      {.groups = {all},
       .plan = {.sizes = {empty, with_ones, long_256}, .layouts = true},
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

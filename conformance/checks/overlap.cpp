// The check `overlap`: operands and targets that share memory.
#include "assay/conformance/case/properties.h"
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

bool admits(const opinfo::Call& call, const opinfo::Meta&) { return shares_memory(call); }

Recipes recipes(const Schema&) {
  const auto shared = [](std::vector<Size> sizes) {
    return Plan{.sizes = std::move(sizes), .max_rank = 4, .layouts = true, .overlap = true};
  };
  return {
      {.name = "float32",
       .groups = {{float32}},
       .plan = shared({small, square, long_16, long_1024}),
       .smoke_rows = 6},
      {.name = "other dtypes",
       .groups = {not_float32},
       .plan = shared({small, long_16}),
       .smoke_rows = 14},
  };
}

}  // namespace

const CheckRecord overlap = {
    .procedure = Procedure::one_call,
    .applies = takes_tensor,
    .admits = admits,
    .recipes = recipes,
    .judge = judge_call,
    .needs_elements = true,
};

}  // namespace assay::conformance::checks

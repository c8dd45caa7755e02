// The check `overlap`: operands and targets that share memory.
#include "assay/conformance/case/properties.h"
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

bool admits(const opinfo::Call& call, const opinfo::Meta&) { return shares_memory(call); }

Recipes recipes(const Schema&) {
  const Plan shared{.sizes = {small, square, long_16, long_1024},
                    .max_rank = 4,
                    .layouts = true,
                    .overlap = true};
  return {{.groups = float32_and_rest, .plan = shared, .smoke_rows = 6}};
}

}  // namespace

const CheckRecord overlap = {
    .procedure = Procedure::one_call,
    .applies = takes_tensor,
    .admits = admits,
    .recipes = recipes,
    .judge = judge_call,
};

}  // namespace assay::conformance::checks

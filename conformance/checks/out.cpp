// The check `out`: the result arrives in `out`, whatever its layout, size and dtype.
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

bool applies(const Schema& schema) { return schema.form == Form::out; }

Recipes recipes(const Schema&) { return for_targets(); }

}  // namespace

const CheckRecord out = {
    .procedure = Procedure::one_call,
    .applies = applies,
    .admits = every_call,
    .recipes = recipes,
    .judge = judge_call,
};

}  // namespace assay::conformance::checks

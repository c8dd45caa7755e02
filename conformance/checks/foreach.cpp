// The check `foreach`: long lists, whose members differ in size, layout and dtype.
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

bool applies(const Schema& schema) { return opinfo::opinfo_of(schema).maps_lists; }

Recipes recipes(const Schema&) { return for_long_lists(); }

}  // namespace

const CheckRecord foreach = {
    .procedure = Procedure::one_call,
    .applies = applies,
    .admits = every_call,
    .recipes = recipes,
    .judge = judge_call,
};

}  // namespace assay::conformance::checks

// The check `errors`: an invalid call is refused, and leaves the backend working.
#include <fmt/core.h>

#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/aftermath.h"
#include "assay/conformance/plugin/staging.h"

namespace assay::conformance::checks {
namespace {

using namespace opinfo;

bool no_valid_call(const Call&, const Meta&) { return false; }

Recipes recipes(const Schema&) {
  const Plan flawed{.sizes = up_to_16, .max_rank = 4, .layouts = true, .flawed = true};
  return {
      {.name = "flaws", .groups = {{float32}}, .plan = flawed, .smoke_rows = 10},
      {.name = "other dtypes",
       .groups = {not_float32},
       .plan = {.sizes = {small, empty}, .max_rank = 4, .flawed = true},
       .smoke_rows = 6},
      {.name = "mixed dtypes",
       .groups = {all},
       .plan = {.max_rank = 2, .promotion = true, .flawed = true},
       .smoke_rows = 6},
  };
}

WrongStatus ending_of(Backend& backend, const Call& call) {
  try {
    const Memory memory(call);
    const StagedCall staged(backend, memory);
    invoke(backend, call, staged.tensors());
    return {ASSAY_OK};
  } catch (const BackendError& error) {
    return {error.status(), error.what()};
  }
}

void judge_refusal(Subject& subject, const Case& item, Evidence& evidence) {
  const Call& call = item.call;
  const Meta meta = meta_of(call);
  specified_if(meta.validity == Validity::invalid);
  subject.support.require(ASSAY_CAN_VALIDATE, "input validation");
  subject.support.require_apart_from_limits(call, {});
  const Aftermath aftermath(subject, call);
  WrongStatus ending = ending_of(subject.backend, call);
  const AssayStatus status = ending.status;
  if (status == ASSAY_UNSUPPORTED && !subject.support.takes(*call.schema, dtype_of(call))) {
    throw Undeclared{fmt::format("{} in {}", call.schema->name, name(dtype_of(call)))};
  }
  const bool refused =
      is_refusal(status, subject.backend.info()) ||
      (status == ASSAY_UNSUPPORTED && !is_within(subject.support.limits(*call.schema), call));
  if (!refused) {
    ending.broken_rule = meta.reason;
    evidence.add(Defect{.symptom = Symptom::accepted, .detail = std::move(ending)});
  }
  if (status != ASSAY_OK) {
    aftermath.check(evidence);
  }
}

}  // namespace

const CheckRecord errors = {
    .procedure = Procedure::invalid_call,
    .applies = every_overload,
    .admits = no_valid_call,
    .recipes = recipes,
    .judge = judge_refusal,
    .needs = ASSAY_CAN_VALIDATE,
};

}  // namespace assay::conformance::checks

// The check `limits`: a valid call just outside the backend's limits is refused, or right.
#include <algorithm>

#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/aftermath.h"
#include "assay/conformance/judge/call.h"

namespace assay::conformance::checks {
namespace {

/// The generator moves each draw to just outside one of the limits.
Recipes recipes(const Schema&) {
  const Plan plan{.sizes = {small, long_16, area_256}, .max_rank = 4, .layouts = true};
  return {{.name = "outside", .groups = float32_and_rest, .plan = plan, .smoke_rows = 12}};
}

void judge_outside(Subject& subject, const Case& item, Evidence& evidence) {
  subject.support.require(ASSAY_CAN_VALIDATE, "input validation");
  const Aftermath aftermath(subject, item.call);
  judge_call(subject, item, evidence);
  const auto is_proper = [&](const Defect& defect) {
    const auto* const ending = std::get_if<WrongStatus>(&defect.detail);
    return ending != nullptr && (ending->status == ASSAY_UNSUPPORTED ||
                                 is_refusal(ending->status, subject.backend.info()));
  };
  if (std::erase_if(evidence.failure.defects, is_proper) > 0) {
    aftermath.check(evidence);
  }
  if (const std::string* const term =
          broken_limit(subject.support.limits(*item.call.schema), item.call)) {
    evidence.failure.context += "\noutside   " + *term + ", so the call must be refused or right";
  }
}

}  // namespace

const CheckRecord limits = {
    .procedure = Procedure::one_call,
    .applies = every_overload,
    .admits = every_call,
    .recipes = recipes,
    .judge = judge_outside,
    .needs = ASSAY_CAN_VALIDATE,
};

}  // namespace assay::conformance::checks

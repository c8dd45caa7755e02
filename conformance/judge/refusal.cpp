// The check `errors`.
#include <fmt/core.h>

#include "assay/conformance/judge/aftermath.h"
#include "assay/conformance/staging.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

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

}  // namespace

void check_refusal(Subject& subject, const Case& item, Evidence& evidence) {
  const Call& call = item.call;
  const std::string reason = reason_to_refuse(call);
  subject.support.require(ASSAY_CAN_VALIDATE, "input validation");
  subject.support.require(item, {});
  const Aftermath aftermath(subject, call);
  WrongStatus ending = ending_of(subject.backend, call);
  const AssayStatus status = ending.status;
  if (status == ASSAY_UNSUPPORTED && !subject.support.takes(*call.schema, dtype_of(call))) {
    throw Undeclared{fmt::format("{} in {}", call.schema->name, name(dtype_of(call)))};
  }
  if (status != ASSAY_INVALID_ARGUMENT) {
    ending.broken_rule = reason;
    evidence.add(Defect{.symptom = Symptom::accepted, .detail = std::move(ending)});
  }
  if (status != ASSAY_OK) {
    aftermath.check(evidence);
  }
}

}  // namespace assay::conformance

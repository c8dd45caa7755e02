// The check `errors`.
#include <fmt/core.h>

#include "assay/conformance/judge/judge.h"
#include "assay/conformance/staging.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// How the call ended, if not as an invalid argument.
std::optional<std::string> wrong_ending(Subject& subject, const Call& call) {
  try {
    const Memory memory(call);
    const StagedCall staged(subject.backend, memory);
    invoke(subject.backend, call, staged.tensors());
    return "succeeded";
  } catch (const BackendError& error) {
    if (error.status() == ASSAY_INVALID_ARGUMENT) {
      return std::nullopt;
    }
    const bool unsupported = error.status() == ASSAY_UNSUPPORTED;
    if (unsupported && !subject.support.takes(*call.schema, dtype_of(call))) {
      throw Undeclared{fmt::format("{} in {}", call.schema->name, name(dtype_of(call)))};
    }
    return fmt::format("ended as {}: {}", unsupported ? "unsupported" : "failed", error.what());
  }
}

std::optional<Failure> failure_of(Subject& subject, const Case& item) {
  Verdict verdict = judge(subject, item);
  return verdict.outcome == Outcome::failed ? std::optional(std::move(verdict.failure))
                                            : std::nullopt;
}

/// An error must leave nothing behind, such as a flag that stays set. A plain call that is wrong
/// again at a second try is for `values` to report, or shows a context that the error has ended.
void check_aftermath(Subject& subject, const Call& refused) {
  std::optional<Call> plain = plain_call(*refused.schema, dtype_of(refused));
  if (!plain) {
    return;
  }
  const Case next{Check::values, std::move(*plain)};
  std::optional<Failure> failure = failure_of(subject, next);
  if (failure && !failure_of(subject, next)) {
    failure->message = fmt::format("the call after this refused one goes wrong: {}\nin call   {}",
                                   failure->message, to_id(next));
    failure->element = -1;
    throw Failure(*failure);
  }
}

}  // namespace

void check_refusal(Subject& subject, const Case& item) {
  const std::string reason = reason_to_refuse(item.call);
  subject.support.require(ASSAY_CAN_VALIDATE, "input validation");
  subject.support.require(item, {});
  if (const std::optional<std::string> ending = wrong_ending(subject, item.call)) {
    throw Failure{Symptom::accepted,
                  fmt::format("{}, so the call is invalid, but it {}", reason, *ending)};
  }
  check_aftermath(subject, item.call);
}

}  // namespace assay::conformance

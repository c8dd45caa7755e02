#include "assay/conformance/judge/aftermath.h"

#include <fmt/core.h>

#include <utility>

#include "assay/conformance/judge/call.h"
#include "assay/conformance/judge/preflight.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::conformance {
namespace {

constexpr std::string_view lost = "the backend no longer works after this error";

}  // namespace

Aftermath::Aftermath(Subject& subject, const opinfo::Call& call) : subject_(subject) {
  const Dtype dtype = opinfo::dtype_of(call);
  std::optional<opinfo::Call> plain = subject.support.plain_call(*call.schema, dtype);
  if (!plain) {
    return;
  }
  plain_.emplace(Check::values, std::move(*plain));
  // The entry is made first, since the plain call may itself be one that can be refused.
  const auto [known, fresh] =
      subject.plain_verdicts.try_emplace({call.schema, dtype}, Verdict{Outcome::inapplicable});
  if (fresh) {
    known->second = verdict_on_call(subject, *plain_);
  }
  const Verdict& before = known->second;
  passed_before_ = before.outcome == Outcome::passed;
  if (!passed_before_ && (before.outcome != Outcome::failed || before.shows(Symptom::refused))) {
    plain_.reset();
  }
}

void Aftermath::check(Evidence& evidence) const {
  if (!plain_ || std::exchange(subject_.in_aftermath, true)) {
    return;
  }
  // A plain call that was wrong before is for `values` to report.
  const auto is_worse = [&](const Verdict& verdict) {
    return passed_before_ ? verdict.outcome == Outcome::failed : verdict.shows(Symptom::refused);
  };
  if (const Verdict next = verdict_on_call(subject_, *plain_); is_worse(next)) {
    const bool lasts = is_worse(verdict_on_call(subject_, *plain_));
    evidence.add(
        broken_rule(lasts ? Symptom::device : next.failure.symptom(),
                    fmt::format("{}: {}\nin call   {}",
                                lasts ? lost : "the call after this refused one goes wrong",
                                next.message(), to_id(*plain_))));
  }
  subject_.in_aftermath = false;
}

std::optional<Defect> find_lost_device(Backend& backend) {
  const std::string problem = preflight(backend);
  return problem.empty()
             ? std::nullopt
             : std::optional(broken_rule(Symptom::device, fmt::format("{}: {}", lost, problem)));
}

}  // namespace assay::conformance

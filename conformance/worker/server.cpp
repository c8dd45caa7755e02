#include "assay/conformance/worker/server.h"

#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/generate.h"
#include "assay/conformance/judge/aftermath.h"
#include "assay/conformance/judge/preflight.h"
#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

/// An error on a device can poison its context, and every later case with it.
void check_device(Backend& backend, const Case& item, Verdict& verdict) {
  const bool erred =
      procedure_of(item.check) == Procedure::invalid_call || verdict.failure.has(Symptom::refused);
  if (!erred || verdict.failure.has(Symptom::device) || backend.info().device == "cpu") {
    return;
  }
  if (std::optional<Defect> lost = find_lost_device(backend)) {
    verdict.outcome = Outcome::failed;
    verdict.failure.defects.push_back(std::move(*lost));
  }
}

Reply judge_all(Subject& subject, const Request& request, Progress& progress) {
  Reply reply;
  for (auto id = request.items.begin(); id != request.items.end() && !reply.spent; ++id) {
    const Case item = parse_id(*id);
    Verdict& verdict = reply.verdicts.emplace_back(judge(subject, item, request.ulps));
    check_device(subject.backend, item, verdict);
    reply.spent = verdict.failure.has(Symptom::device);
    ++progress.finished;
  }
  return reply;
}

Reply list_support(Subject& subject, const Request& request, Progress& progress) {
  Reply reply;
  for (const std::string& item : request.items) {
    const std::vector<std::string_view> pieces = split(item, '/');
    reply.verdicts.push_back(verdict_of(
        [&](Evidence&) { subject.support.require(pieces.front(), parse_dtype(pieces.back())); }));
    ++progress.finished;
  }
  return reply;
}

Reply list_kernels(Subject& subject, const Request& request, Progress& progress) {
  Reply reply;
  for (const std::string& overload : request.items) {
    Kernel& kernel = reply.kernels.emplace_back();
    reply.verdicts.push_back(verdict_of([&](Evidence&) {
      const AssayOperator* const op = subject.backend.lookup(*find_schema(overload));
      if (op == nullptr) {
        throw Undeclared{overload};
      }
      kernel = subject.backend.kernel(op);
    }));
    ++progress.finished;
  }
  return reply;
}

Reply list_lacks(Subject& subject, const Request& request) {
  Reply reply;
  reply.verdicts.push_back(verdict_of([&](Evidence&) {
    reply.lacking = subject.support.undeclared_dtypes(*find_schema(request.items.front()));
  }));
  return reply;
}

}  // namespace

Server::Server(Backend& backend, bool lists_its_overloads)
    : subject_(backend, lists_its_overloads ? nullptr : smoke_calls) {}

Greeting Server::greeting() {
  return {.preflight_failure = preflight(subject_.backend), .info = subject_.backend.info()};
}

Reply Server::answer(const Request& request, Progress& progress) {
  switch (request.kind) {
    case Request::Kind::judge:
      return judge_all(subject_, request, progress);
    case Request::Kind::takes:
      return list_support(subject_, request, progress);
    case Request::Kind::kernels:
      return list_kernels(subject_, request, progress);
    case Request::Kind::lacks:
      return list_lacks(subject_, request);
    case Request::Kind::time:
      break;
  }
  return time(request.items.front(), request.calls);
}

Reply Server::time(const std::string& id, std::int64_t calls) {
  Reply reply;
  reply.verdicts.push_back(verdict_of([&](Evidence& evidence) {
    if (id != timed_id_) {
      timed_id_.clear();
      timed_call_.emplace(subject_, parse_id(id)).check(evidence);
    }
    if (evidence.is_clean()) {
      timed_id_ = id;
      reply.seconds = timed_call_->time(calls);
    }
  }));
  return reply;
}

}  // namespace assay::conformance

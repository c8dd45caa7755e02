#include "assay/conformance/worker/server.h"

#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/generate.h"
#include "assay/conformance/judge/aftermath.h"
#include "assay/conformance/judge/preflight.h"
#include "assay/platform/error.h"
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

void note_server(Backend& backend, Verdict& verdict) {
  if (verdict.outcome == Outcome::passed || verdict.outcome == Outcome::failed) {
    verdict.served_by = first_line(backend.served_by());
  }
  if (verdict.outcome == Outcome::failed && !verdict.served_by.empty()) {
    verdict.failure.context += "\nserved by " + verdict.served_by;
  }
}

/// A misspelt term would otherwise be passed over in every overload.
std::string fault_in_limits(Backend& backend) {
  std::map<std::string, std::set<const Schema*>> declarers;
  try {
    for (const Schema& schema : schemas()) {
      for (const std::string& term : terms_in(backend.limits(schema))) {
        declarers[term].insert(&schema);
      }
    }
  } catch (const BackendError& error) {
    return fmt::format("asking for the backend's limits failed: {}", error.what());
  }
  for (const auto& [term, overloads] : declarers) {
    try {
      check_term(term, overloads);
    } catch (const UserError& error) {
      return fmt::format("the backend's limits of {}: {}", (*overloads.begin())->name,
                         error.what());
    }
  }
  return "";
}

Reply judge_all(Subject& subject, const Request& request, Progress& progress) {
  Reply reply;
  for (auto id = request.items.begin(); id != request.items.end() && !reply.spent; ++id) {
    const Case item = parse_id(*id);
    Verdict& verdict = reply.verdicts.emplace_back(judge(subject, item, request.ulps));
    note_server(subject.backend, verdict);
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
    const Schema& schema = *find_schema(request.items.front());
    reply.lacking = subject.support.undeclared_dtypes(schema);
    reply.limits = subject.support.limits(schema);
  }));
  return reply;
}

}  // namespace

Server::Server(Backend& backend, bool lists_its_overloads, LimitTable limits)
    : subject_(
          backend,
          lists_its_overloads || backend.info().has(ASSAY_EXPENSIVE_SHAPES) ? nullptr : smoke_calls,
          std::move(limits)) {}

Greeting Server::greeting() {
  return {.error = fault_in_limits(subject_.backend),
          .preflight_failure = preflight(subject_.backend),
          .info = subject_.backend.info()};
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

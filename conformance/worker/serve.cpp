// The inside of a worker process: opens the plug-in and judges the cases that it is sent.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

#include "assay/conformance/backend_spec.h"
#include "assay/conformance/judge/aftermath.h"
#include "assay/conformance/judge/judge.h"
#include "assay/conformance/judge/timed_call.h"
#include "assay/conformance/worker/nursery.h"
#include "assay/conformance/worker/protocol.h"
#include "assay/platform/descriptor.h"
#include "assay/platform/error.h"
#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

/// An error on a device can poison its context, and every later case with it.
void check_device(Backend& backend, const Case& item, Verdict& verdict) {
  const bool erred = item.check == Check::errors || verdict.failure.has(Symptom::refused);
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

/// Keeps the latest call's operands in the backend from one request to the next.
class Timer {
 public:
  Reply time(Subject& subject, const std::string& id, std::int64_t calls) {
    Reply reply;
    reply.verdicts.push_back(verdict_of([&](Evidence& evidence) {
      if (id != checked_id_) {
        checked_id_.clear();
        call_.emplace(subject, parse_id(id)).check(evidence);
      }
      if (evidence.is_clean()) {
        checked_id_ = id;
        reply.seconds = call_->time(calls);
      }
    }));
    return reply;
  }

 private:
  std::string checked_id_;
  std::optional<TimedCall> call_;
};

void serve(const HostArguments& arguments) {
  for (const int number : {request_descriptor, reply_descriptor, progress_descriptor}) {
    ::fcntl(number, F_SETFD, FD_CLOEXEC);
  }
  const Descriptor requests(request_descriptor);
  const Descriptor replies(reply_descriptor);
  void* const shared =
      ::mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED, progress_descriptor, 0);
  if (shared == MAP_FAILED) {
    throw UserError("a worker must be started by assay");
  }
  if (std::ranges::count(arguments.rest, "--nursery") > 0) {
    fork_workers();
  }
  Progress& progress = *static_cast<Progress*>(shared);
  progress.process = ::getpid();
  std::optional<Backend> backend;
  try {
    backend.emplace(arguments.plugin, arguments.options);
  } catch (const UserError& error) {
    replies.write_all(frame(Greeting{.error = error.what()}));
    return;
  }
  replies.write_all(frame(Greeting{{}, preflight(*backend), backend->info()}));

  const bool listed = std::ranges::count(arguments.rest, "--listed") > 0;
  Subject subject(*backend, listed ? Probing::plain_call : Probing::other_calls);
  Timer timer;
  for (std::string received; requests.read_into(received);) {
    if (const std::optional<Request> request = unframe<Request>(received)) {
      if (request->items.empty()) {
        ::_exit(0);  // The harness wants a new worker.
      }
      using enum Request::Kind;
      const auto answer = request->kind == judge   ? judge_all
                          : request->kind == takes ? list_support
                                                   : list_kernels;
      replies.write_all(frame(request->kind == time
                                  ? timer.time(subject, request->items.front(), request->calls)
                                  : answer(subject, *request, progress)));
    }
  }
}

}  // namespace
}  // namespace assay::conformance

extern "C" __attribute__((visibility("default"))) int assay_serve(int argc, char** argv) {
  // Crashes are routine here, and a core file of a large runtime takes long to write.
  const rlimit no_core = {0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  // If memory runs out all the same, the kernel should end a worker rather than the harness.
  assay::Descriptor(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)).write_all("1000");
  try {
    assay::conformance::serve({argc, argv});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "assay: {}\n", error.what());
    return 2;
  }
}

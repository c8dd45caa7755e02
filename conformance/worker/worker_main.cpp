// The inside of a worker process: opens the plug-in and judges the cases that it is sent.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

#include "assay/conformance/worker/backend_spec.h"
#include "assay/conformance/worker/nursery.h"
#include "assay/conformance/worker/server.h"
#include "assay/platform/descriptor.h"
#include "assay/platform/error.h"

namespace assay::conformance {
namespace {

/// Each is a word such as "--limit=mm K%16=0".
LimitTable limits_in(const HostArguments& arguments) {
  LimitTable table;
  for (const std::string_view word : arguments.rest) {
    if (word.starts_with(limit_flag)) {
      const Limits words = terms_in(word.substr(limit_flag.size()));
      table[find_schema(words.front())] = {words.begin() + 1, words.end()};
    }
  }
  return table;
}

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
  Server server(*backend, std::ranges::count(arguments.rest, "--listed") > 0, limits_in(arguments));
  replies.write_all(frame(server.greeting()));
  for (std::string received; requests.read_into(received);) {
    if (const std::optional<Request> request = unframe<Request>(received)) {
      if (request->items.empty()) {
        ::_exit(0);  // The harness wants a new worker.
      }
      replies.write_all(frame(server.answer(*request, progress)));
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

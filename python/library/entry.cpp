// The C interface that python/assay/_library.py loads. One thread at a time may use it.
#include <csignal>

#include "assay/opinfo/registry/registry.h"
#include "assay/platform/interrupt.h"
#include "assay/python/library/requests.h"

namespace assay::python {
namespace {

/// Python acts on Ctrl-C only between its own steps, so the harness must hear of it too.
class SharedInterrupts {
 public:
  SharedInterrupts() {
    forget_interrupt();
    ::sigaction(SIGINT, nullptr, &theirs);
    if (theirs.sa_handler != SIG_IGN && theirs.sa_handler != SIG_DFL &&
        (theirs.sa_flags & SA_SIGINFO) == 0) {
      struct sigaction ours = theirs;
      ours.sa_handler = [](int number) {
        interrupt();
        theirs.sa_handler(number);
      };
      ::sigaction(SIGINT, &ours, nullptr);
    }
  }
  SharedInterrupts(const SharedInterrupts&) = delete;
  SharedInterrupts& operator=(const SharedInterrupts&) = delete;
  ~SharedInterrupts() { ::sigaction(SIGINT, &theirs, nullptr); }

 private:
  static inline struct sigaction theirs = {};
};

/// For a worker, whose kernels stay registered for as long as it lives.
Json adopt(const Json& request, Callback callback) {
  register_kernels(request, callback);
  return {};
}

Json answer_to(const Json& request, Callback callback) {
  static const std::map<std::string, Json (*)(const Json&, Callback)> handlers = {
      {"adopt", adopt},        {"judge_once", judge_once},         {"list", list},
      {"probe", probe},        {"release_worker", release_worker}, {"run", run},
      {"try_paths", try_paths}};
  // A kernel may use assert_close while it is being judged.
  if (request.at("request") == "compare") {
    return compare(request, callback);
  }
  const SharedInterrupts interrupts;
  opinfo::unregister_operators();
  return handlers.at(request.at("request"))(request, callback);
}

}  // namespace
}  // namespace assay::python

/// Takes a JSON object whose "request" names a function of requests.h. The answer is valid until
/// the next call, and has an "error" if the job could not be done.
extern "C" __attribute__((visibility("default"))) const char* assay_request(
    const char* request, assay::python::Callback callback) {
  using namespace assay::python;
  static std::string answer;
  try {
    answer = text_of(answer_to(Json::parse(request), callback));
  } catch (const std::exception& error) {
    answer = text_of({{"error", error.what()}, {"interrupted", assay::interrupted()}});
  }
  return answer.c_str();
}

/// Ends the request that is under way, as Ctrl-C does.
extern "C" __attribute__((visibility("default"))) void assay_interrupt() { assay::interrupt(); }

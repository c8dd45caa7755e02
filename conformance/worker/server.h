// Answers requests with a backend that is open in this process.
#pragma once

#include "assay/conformance/judge/subject.h"
#include "assay/conformance/judge/timed_call.h"
#include "assay/conformance/worker/protocol.h"

namespace assay::conformance {

class Server {
 public:
  /// See WorkerSettings for the last two.
  Server(Backend& backend, bool lists_its_overloads, LimitTable limits);

  /// Runs the preflight.
  Greeting greeting();

  /// Counts each finished item in `progress`.
  Reply answer(const Request& request, Progress& progress);

 private:
  Reply time(const std::string& id, std::int64_t calls);

  Subject subject_;
  /// The latest timed call keeps its operands in the backend from one request to the next.
  std::optional<TimedCall> timed_call_;
  std::string timed_id_;  ///< Empty unless its results were right.
};

}  // namespace assay::conformance

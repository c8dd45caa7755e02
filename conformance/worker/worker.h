#pragma once

#include <memory>
#include <span>

#include "assay/conformance/case/selection.h"
#include "assay/conformance/worker/executor.h"

namespace assay::conformance {

/// What cases are allowed beyond the usual.
struct Leeway {
  double timeout_factor = 1;  ///< Multiplies the time limit.
  double ulps = 0;            ///< Loosens the bound of each inexact element.
};

/// Judges cases in an executor, which it replaces whenever that dies or hangs. It is used by one
/// thread. Its functions throw UserError if the backend cannot be started.
class Worker {
 public:
  explicit Worker(WorkerSettings settings);

  const Greeting& greeting();

  /// The verdicts on the first cases. If one crashes or hangs, its verdict is the last of them.
  std::vector<Verdict> judge(std::span<const std::string> ids, Leeway leeway = {});
  Verdict judge(const std::string& id, Leeway leeway = {}) {
    return judge({&id, 1}, leeway).front();
  }

  struct Timing {
    Verdict verdict;
    double seconds = 0;
  };
  /// Times so many calls of one case. Its results are checked when it differs from the last.
  Timing time(const std::string& id, std::int64_t calls);

  /// The dtypes in which the backend takes the overload. To crash or hang on a trial call is to
  /// take it.
  std::vector<Dtype> dtypes(const Schema& schema);
  /// What it says that it lacks. A backend without a list of dtypes lacks none here.
  Lacks lacks(const Schema& schema);
  /// Why the backend does not take the overload in this dtype.
  std::string why_not(const Schema& schema, Dtype dtype);
  /// Empty if the backend lacks the overload.
  std::optional<Kernel> kernel(const Schema& schema);

  /// The worker for the settings' baseline, or null if there is none.
  Worker* baseline();

  /// Whether its executor has started, and has no reason to be restarted.
  bool is_ready() const { return executor_ && !suspect_; }
  /// The next case runs in a process that has seen no other.
  void restart();
  /// Restarts if the backend may have written outside its memory in this process.
  void restart_if_suspect();

 private:
  Executor& executor();
  /// The verdicts on the first items, of which the last is a failure if the worker was lost at it.
  Reply ask(Request request, double timeout_factor = 1);

  WorkerSettings settings_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<Worker> baseline_;
  Greeting greeting_;
  int hangs_in_a_row_ = 0;
  bool suspect_ = false;  ///< The heap of this process may be damaged.
};

}  // namespace assay::conformance

// Where requests are answered: in this process, or in one that may die.
#pragma once

#include <functional>
#include <memory>

#include "assay/conformance/terms/limits.h"
#include "assay/conformance/worker/backend_spec.h"
#include "assay/conformance/worker/protocol.h"
#include "assay/platform/error.h"

namespace assay::conformance {

struct WorkerSettings {
  Installation installation;
  BackendSpec backend;
  double timeout = 30;    ///< Seconds for one case.
  int threads = 2;        ///< For the backend's kernels, unless OMP_NUM_THREADS says otherwise.
  bool attached = false;  ///< Shares our terminal and has no time limit, for debugging.
  std::vector<std::string> wrap;  ///< Words to put before its command, such as a debugger's.
  double memory_limit = 0;        ///< The bytes that the process may hold; 0 for no limit.
  /// Told what a starting worker says of a long wait, such as for a compiler.
  std::function<void(std::string_view)> on_notice;
  LimitTable limits;  ///< They hold besides those that the backend declares.
  /// A second backend, on which the failures of the first are tried.
  std::optional<BackendSpec> baseline;

  /// If set, this plug-in stands in for `backend.name`, and is called in this process. Then nothing
  /// limits time or memory, and a crash is the end.
  const AssayPlugin* in_process = nullptr;

  /// A Python file names each of its overloads, whereas a plug-in may claim any that it is asked
  /// for.
  bool lists_its_overloads() const { return backend.runs_in_python() && !backend.is_torch(); }
};

/// Thrown out of a worker's functions when the user interrupts the run.
struct Interrupted : UserError {
  Interrupted() : UserError("interrupted") {}
};

/// A worker died, stopped moving or outgrew its memory.
struct Lost {
  Symptom symptom;
  LostProcess how;
  std::uint32_t finished;  ///< The items of its request that it got through.
};

/// One life of a backend. Its functions throw Interrupted, and throw Lost if it makes no progress
/// for `timeout` seconds or is otherwise lost.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  virtual Greeting greeting(double timeout) = 0;
  virtual Reply ask(const Request& request, double timeout) = 0;

  /// Begins another life, if it has a quicker way to do so than a new executor.
  virtual bool renew(double /*timeout*/) { return false; }

  /// The end of what the backend has printed during this request, if that is captured.
  virtual std::string_view printed() const { return {}; }
};

std::unique_ptr<Executor> start_executor(const WorkerSettings& settings);

}  // namespace assay::conformance

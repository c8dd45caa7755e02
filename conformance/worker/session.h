#pragma once

#include <chrono>
#include <memory>

#include "assay/conformance/worker/worker.h"

namespace assay::conformance {

/// A worker died, stopped moving or outgrew its memory.
struct Lost {
  Symptom symptom;
  LostProcess how;
  std::uint32_t finished;  ///< The items of its request that it got through.
};

/// One life of a worker process, or of a nursery with its children. Its functions throw Lost if the
/// worker makes no progress for `timeout` seconds or is otherwise lost, and Interrupted.
class Session {
 public:
  explicit Session(const WorkerSettings& settings);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Greeting greeting(double timeout);
  Reply ask(const Request& request, double timeout);

  /// Has the nursery replace its child. False if there is none, or that goes wrong.
  bool renew(double timeout);

  /// The end of what the process has written to its standard streams during this request.
  std::string_view printed() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Unmap {
    void operator()(Progress* progress) const;
  };

  template <class Message>
  Message await(double timeout);
  bool listen();
  void watch_memory();
  bool pass_on_notice();
  std::optional<ExitStatus> await_ending();
  Lost death();
  Lost crash(std::string_view signal, std::string cause) const;

  bool attached_;
  double memory_limit_;
  Clock::time_point memory_watched_;
  std::unique_ptr<Progress, Unmap> progress_;
  std::optional<Process> process_;
  Descriptor requests_;
  Descriptor replies_;
  Descriptor output_;
  Descriptor nursery_;
  std::optional<ExitStatus> child_ending_;
  std::string received_;
  std::string printed_;
};

}  // namespace assay::conformance

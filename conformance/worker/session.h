#pragma once

#include <chrono>
#include <memory>

#include "assay/conformance/worker/executor.h"

namespace assay::conformance {

/// One life of a worker process, or of a nursery with its children.
class Session final : public Executor {
 public:
  explicit Session(const WorkerSettings& settings);
  ~Session() override;

  Greeting greeting(double timeout) override;
  Reply ask(const Request& request, double timeout) override;
  /// Has the nursery replace its child. False if there is none, or that goes wrong.
  bool renew(double timeout) override;
  std::string_view printed() const override;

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
  std::function<void(std::string_view)> on_notice_;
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

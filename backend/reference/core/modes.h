// The switches that take a call off its plain path.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace assay::reference {

/// 1 while this thread records gradients, else 0; a byte, to be combined without branching.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local std::uint8_t grad_mode = 1;

/// 1 while the profiler records, in any thread.
inline constinit std::atomic<std::uint8_t> profiling = 0;

/// Turns gradient recording on or off in this thread, for a scope.
class GradMode {
 public:
  explicit GradMode(bool enabled) : previous_(std::exchange(grad_mode, enabled ? 1 : 0)) {}
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode() { grad_mode = previous_; }

 private:
  std::uint8_t previous_;
};

}  // namespace assay::reference

#pragma once

#include <utility>

namespace assay::opinfo {

/// While one exists, each step on this thread is charged 4 times its budget (rule 2), which admits
/// other arrangements of a formula. It covers the formula that makes it, and not the arrays that
/// the formula reads.
class SeveralSteps {
 public:
  explicit SeveralSteps(bool active = true) : was_active_(std::exchange(active_, active)) {}
  ~SeveralSteps() { active_ = was_active_; }
  SeveralSteps(const SeveralSteps&) = delete;
  SeveralSteps& operator=(const SeveralSteps&) = delete;

  static bool is_active() { return active_; }

 private:
  // Every step reads this. In a shared library, the usual model would make that a function call.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool active_ = false;
  bool was_active_;
};

/// The function, run under SeveralSteps: `map(dtype, x, in_several_steps(gelu))`.
template <class Formula>
auto in_several_steps(Formula formula) {
  return [formula = std::move(formula)](const auto&... operands) {
    const SeveralSteps charge;
    return formula(operands...);
  };
}

}  // namespace assay::opinfo

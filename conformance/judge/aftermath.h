// An error must leave nothing behind: neither a flag that stays set nor a device that is lost.
#pragma once

#include "assay/conformance/judge/subject.h"

namespace assay::conformance {

/// Whether a call that ends so was refused. Where nothing is computed, no error can be a breakdown.
inline bool is_refusal(AssayStatus status, const BackendInfo& backend) {
  return status == ASSAY_INVALID_ARGUMENT || (status == ASSAY_FAILED && !backend.has_elements());
}

/// Compares a plain call of the overload before and after a call that may end in an error.
class Aftermath {
 public:
  /// To be made before that call.
  Aftermath(Subject& subject, const opinfo::Call& call);

  /// To be called once it has ended in an error.
  void check(Evidence& evidence) const;

 private:
  Subject& subject_;
  std::optional<Case> plain_;  ///< Empty if there is none, or it ended in an error even before.
  bool passed_before_ = false;
};

/// A defect if not even copies work any more.
std::optional<Defect> find_lost_device(Backend& backend);

}  // namespace assay::conformance

// A call that is laid into a backend once, checked, and then made over and over.
#pragma once

#include "assay/conformance/judge/prediction.h"
#include "assay/conformance/plugin/staging.h"

namespace assay::conformance {

class TimedCall {
 public:
  TimedCall(Subject& subject, Case item);

  /// Makes the call once, and judges a seeded sample of each result's elements.
  void check(Evidence& evidence);

  /// The seconds that so many calls take, until the device is idle again.
  double time(std::int64_t calls);

 private:
  /// Keeps a call in place from driving its values to infinity, or to slow subnormals.
  void restore_targets();

  Backend& backend_;
  Case item_;
  Prediction prediction_;
  StagedCall staged_;
  AbiArguments arguments_;
};

}  // namespace assay::conformance

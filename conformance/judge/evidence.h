// Gathers all that is wrong with a case, so that one defect cannot hide behind another.
#pragma once

#include <functional>

#include "assay/conformance/case/verdict.h"

namespace assay::conformance {

/// By how much one tensor of a half type is too large as a whole.
struct Excess {
  Symptom symptom;
  std::string subject;
  Dtype dtype;
  double share;
};

struct Evidence {
  /// An inexact element may lie so many of its ULP outside the oracle's bound.
  double further_ulps = 0;

  Failure failure;
  UlpError worst;
  bool reports_error = false;  ///< Whether `worst` says something of the kernel's accuracy.
  ElementCount elements;
  std::vector<Excess> excesses;

  bool is_clean() const { return failure.defects.empty(); }
  /// Keeps only the first few of each kind, since every member of a long list may be wrong.
  void add(Defect defect);
  void add(std::vector<Defect> defects);
  /// Runs one part of a check, and keeps the Defect that it throws.
  void attempt(const std::function<void()>& part);
};

/// Thrown when a user's reference gives no results for a case.
struct NoReference {
  std::string why;
};

/// Runs a check, which may end early by throwing Defect, BackendError, Undeclared or NoReference.
Verdict verdict_of(const std::function<void(Evidence&)>& check, double further_ulps = 0);

}  // namespace assay::conformance

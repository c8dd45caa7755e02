// Counts one overload's cases into its report.
#pragma once

#include "assay/conformance/run/excused_cases.h"
#include "assay/conformance/run/overload_result.h"

namespace assay::conformance {

class CaseCounter {
 public:
  CaseCounter(SharedRun& shared, OverloadReport& report) : shared_(shared), report_(report) {}

  void add(const CaseResult& result);

  /// For an overload that the backend lacks: one unsupported case for each dtype. To make all the
  /// cases that a small backend lacks would take far longer than to run those it has.
  void add_lacking();

  /// Cases that were counted as expected, but are more than their entry has recorded.
  void count_as_failed(const ExcusedCases::Excess& excess);

  /// Whether every case that ran hung, and none was expected to.
  bool only_hung() const { return hangs_ > 0 && hangs_ == report_.tally.ran(); }

 private:
  void count(const Case& item, Ending ending);

  SharedRun& shared_;
  OverloadReport& report_;
  std::int64_t hangs_ = 0;
};

}  // namespace assay::conformance

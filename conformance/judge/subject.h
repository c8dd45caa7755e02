#pragma once

#include <map>

#include "assay/conformance/judge/evidence.h"
#include "assay/conformance/judge/support.h"

namespace assay::conformance {

/// A backend, and what is known of it.
struct Subject {
  explicit Subject(Backend& under_test, OtherCalls other_calls = nullptr, LimitTable limits = {})
      : backend(under_test), support(under_test, other_calls, std::move(limits)) {}

  Backend& backend;
  Support support;
  /// Whether it has the derivative `grad` or `gradgrad`.
  std::map<std::tuple<const Schema*, Dtype, Check>, bool> derivatives;
  /// How each plain call fared before an error was provoked.
  std::map<std::pair<const Schema*, Dtype>, Verdict> plain_verdicts;
  bool in_aftermath = false;  ///< A plain call is being made to see what an error has left.
};

}  // namespace assay::conformance

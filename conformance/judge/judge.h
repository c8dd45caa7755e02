// Runs cases on a backend and says how they went.
#pragma once

#include <map>

#include "assay/conformance/judge/evidence.h"
#include "assay/conformance/judge/support.h"

namespace assay::conformance {

/// A backend, and what is known of it.
struct Subject {
  explicit Subject(Backend& under_test, Probing probing = Probing::plain_call)
      : backend(under_test), support(under_test, probing) {}

  Backend& backend;
  Support support;
  /// Whether it has the derivative `grad` or `gradgrad`.
  std::map<std::tuple<const Schema*, Dtype, Check>, bool> derivatives;
  /// How each plain call fared before an error was provoked.
  std::map<std::pair<const Schema*, Dtype>, Verdict> plain_verdicts;
  bool in_aftermath = false;  ///< A plain call is being made to see what an error has left.
};

/// An inexact element may lie `further_ulps` outside its bound.
Verdict judge(Subject& subject, const Case& item, double further_ulps = 0);

/// What goes wrong with bytes in allocate, upload, download and read. Empty if nothing does.
std::string preflight(Backend& backend);

// The checks, as `verdict_of` runs them.

/// One valid call: its results, and all memory around them.
void check_call(Subject& subject, const Case& item, Evidence& evidence);
void check_refusal(Subject& subject, const Case& item, Evidence& evidence);
/// First or second derivatives, as the case says.
void check_gradient(Subject& subject, const Case& item, Evidence& evidence);
void check_program(Subject& subject, const Case& item, Evidence& evidence);

}  // namespace assay::conformance

// The kind of a failure, narrowly enough to tell one fault from another in the same cases.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "assay/conformance/case/failure.h"
#include "assay/conformance/findings/text_patterns.h"
#include "assay/conformance/terms/features.h"

namespace assay::conformance {

/// A wrong element, as opposed to a wrong sign of zero or any other symptom.
constexpr bool is_wrong_value(Symptom symptom) {
  return symptom == Symptom::values || symptom == Symptom::gradient;
}

bool is_rounding(const Defect& defect);

/// Each pin speaks only of the defects that have such a thing. One that is empty allows anything.
struct Pins {
  std::set<Wrongness> wrong;
  std::vector<std::string> errors;  ///< Globs for the first line of the backend's error.
  std::set<std::string> signals;

  /// `features` are those of the call that has the defect.
  bool admit(const Defect& defect, const Features& features) const;
  /// Whether one of the pins that are given is about such a defect.
  bool speak_of(const Defect& defect) const;
  bool empty() const { return wrong.empty() && errors.empty() && signals.empty(); }
  bool operator==(const Pins&) const = default;
};

/// What a number of defects have shown.
class Sightings {
 public:
  void include(const Defect& defect, const Features& features);
  void include(const Sightings& other);

  /// Those that were seen, and wrong values if stray writes were: a misplaced write shows as
  /// either.
  std::set<Symptom> symptoms() const;
  /// The narrowest that admit all that was seen.
  Pins pins() const;
  /// A bound that leaves room above the worst error, if all finite ones were of rounding; else 0.
  double ulps() const;
  /// Globs for the defects' headlines.
  std::vector<std::string> messages() const { return headlines_.globs(); }

 private:
  std::set<Symptom> symptoms_;
  std::set<Wrongness> wrong_;
  bool beyond_gross_ = false;  ///< An element was not finite, and `gross` does not admit that.
  double worst_ulps_ = 0;
  std::set<std::string> signals_;
  TextPatterns errors_;
  TextPatterns headlines_;
};

}  // namespace assay::conformance

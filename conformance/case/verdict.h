#pragma once

#include <cstdint>
#include <string>

#include "assay/api/dtype.h"
#include "assay/conformance/case/failure.h"

namespace assay::conformance {

enum class Outcome : std::uint8_t {
  passed,
  failed,
  unsupported,   ///< The backend does not declare what the case needs.
  inapplicable,  ///< The call is not one for its check to judge.
  no_reference,  ///< A user's reference gives no results for it.
};

/// The largest error of a case's results, in units in the last place of their dtype.
struct UlpError {
  Dtype dtype = Dtype::float32;
  float ulps = -1;  ///< Negative if nothing inexact was compared.
  /// The largest share of its bound that an element takes, beyond the rounding of the result.
  float share = 0;
};

/// The elements of results and gradients.
struct ElementCount {
  std::int64_t all = 0;
  std::int64_t judged = 0;  ///< Those that were held to a bound.

  ElementCount& operator+=(const ElementCount& other) {
    all += other.all;
    judged += other.judged;
    return *this;
  }
};

struct Verdict {
  Outcome outcome = Outcome::passed;
  UlpError error;
  ElementCount elements;
  Failure failure;         ///< It has defects only if the case failed.
  std::string undeclared;  ///< What an unsupported case needs, or why there is no reference.
  std::string served_by;   ///< Which of its ways the backend took, if it says.

  /// What went wrong, or is missing. Empty if neither.
  std::string message() const {
    return outcome == Outcome::failed        ? failure.message()
           : outcome == Outcome::unsupported ? "the backend does not declare " + undeclared
                                             : undeclared;
  }
  bool shows(Symptom symptom) const {
    return outcome == Outcome::failed && failure.symptom() == symptom;
  }
};

}  // namespace assay::conformance

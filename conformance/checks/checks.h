// What the rest of the harness asks of the checks.
#pragma once

#include "assay/conformance/checks/record.h"

namespace assay::conformance {

const CheckRecord& check_record(Check check);
/// The same, unless the overload is a user's kernel.
const CheckRecord& check_record(Check check, const Schema& schema);

inline Procedure procedure_of(Check check) { return check_record(check).procedure; }

/// Whether it takes a gradient of the case's call alone.
inline bool takes_gradient(Procedure procedure) {
  return procedure == Procedure::backward || procedure == Procedure::double_backward;
}

inline bool makes_other_calls(Procedure procedure) {
  return procedure == Procedure::program || procedure == Procedure::sequence;
}

inline bool applies(Check check, const Schema& schema) {
  return check_record(check, schema).applies(schema);
}

/// Whether a call is one for its check to judge. Generated and shrunk cases both pass through here.
bool admits(const Case& item);

/// An inexact element may lie `further_ulps` outside its bound.
Verdict judge(Subject& subject, const Case& item, double further_ulps = 0);

}  // namespace assay::conformance

// A wrong factor, such as 1.02 in bfloat16, can leave each element within its bound.
//
// One call cannot prove one, since a whole row may share the rounding of its sum, and a whole
// tensor that of a scalar. So a call that looks scaled is made again with fresh values, and with
// scalars that need no rounding. Only a factor that stays is a fault.
#pragma once

#include "assay/conformance/checks/record.h"

namespace assay::conformance {

/// Adds a defect if one of the excesses in the evidence of this case is confirmed.
void check_common_factor(Subject& subject, const Case& item, Evidence& evidence);

}  // namespace assay::conformance

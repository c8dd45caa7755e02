// Calls and findings in words.
#pragma once

#include "assay/conformance/findings/findings.h"
#include "assay/conformance/report/report.h"

namespace assay::conformance {

/// "add.Tensor(self=float32[2, 3] strides [1, 2], other=2.5)"
std::string describe(const opinfo::Call& call);

/// Its message says what goes wrong and when, then the smallest call and what that gives.
FindingRecord record_of(const Finding& finding);

}  // namespace assay::conformance

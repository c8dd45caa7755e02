// Findings in words.
#pragma once

#include "assay/conformance/findings/findings.h"
#include "assay/conformance/report/report.h"

namespace assay::conformance {

/// Its message says what goes wrong and when, then the smallest call and what that gives.
FindingRecord record_of(const Finding& finding);

}  // namespace assay::conformance

#pragma once

#include "assay/conformance/report/report.h"

namespace assay::conformance {

/// JUnit XML, with a suite for each family and a test for each overload. Whatever else makes a run
/// red or incomplete is a test in the suite `assay`.
std::string run_junit(const RunReport& report);

}  // namespace assay::conformance

#pragma once

#include "assay/conformance/report/report.h"

namespace assay::conformance {

/// One page that needs no other file: the run's JSON, and the script in page/ that shows it.
std::string run_html(const RunReport& report);

}  // namespace assay::conformance

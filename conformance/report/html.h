// Pages that need no other file: JSON, and a script from page/ that shows it.
#pragma once

#include <span>

#include "assay/conformance/report/merge.h"

namespace assay::conformance {

std::string run_html(const RunReport& report);
std::string board_html(std::span<const StoredReport> runs);

}  // namespace assay::conformance

// What became of a trace's events, in words.
#pragma once

#include "assay/conformance/trace/coverage.h"

namespace assay::conformance::trace {

/// Lines that each end in a newline. Long lists are cut short, and say so.
std::string summary_of(const Coverage& coverage);

/// A heading and a line for each count, or nothing if there is none.
std::string section_of(std::string_view heading, const std::vector<Count>& counts);

}  // namespace assay::conformance::trace

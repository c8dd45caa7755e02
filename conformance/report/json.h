// The JSON that `assay run` and `assay list` write. Keys are only ever added.
#pragma once

#include "assay/conformance/run.h"

namespace assay::conformance {

std::string run_json(const RunReport& report);

/// `dtypes` has an entry for each overload: those that the specification, or a backend, takes.
std::string list_json(const std::vector<std::vector<Dtype>>& dtypes);

}  // namespace assay::conformance

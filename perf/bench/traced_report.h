// What `assay bench --trace` found, as a table and as JSON.
#pragma once

#include "assay/perf/bench/traced.h"

namespace assay::perf {

/// `report` names the backends.
void print_traced(std::FILE* stream, const BenchReport& report, const TracedBench& bench);
std::string traced_json(const BenchReport& report, const TracedBench& bench);

}  // namespace assay::perf

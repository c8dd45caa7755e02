// `assay bench`, from the options as the user typed them.
#pragma once

#include <string>
#include <vector>

#include "assay/conformance/worker/executor.h"

namespace assay::perf {

struct BenchOptions {
  conformance::BackendSpec backend;
  conformance::BackendSpec vs;     ///< May have no name.
  std::vector<std::string> cases;  ///< With traces, these match overloads or families.
  std::vector<std::string> traces;
  int threads = 0;  ///< 0: one for each core.
  int repetitions = 9;
  conformance::WorkerSettings worker;  ///< For each side, but for its backend.
  std::string json;
};

/// Returns 1 if a backend got a result wrong. Throws UserError if nothing could be timed.
int bench_command(const BenchOptions& options);

}  // namespace assay::perf

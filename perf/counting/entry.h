#pragma once

#include <cstdio>

#include "assay/conformance/worker/backend_spec.h"

namespace assay::perf {

/// The body of a function that a host calls.
inline int run_entry(void (*entry)(const conformance::HostArguments&), int argc, char** argv) {
  try {
    entry({argc, argv});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "assay: %s\n", error.what());
    return 2;
  }
}

}  // namespace assay::perf

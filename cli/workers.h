// How the command starts workers.
#pragma once

#include <fmt/core.h>

#include "assay/conformance/worker/executor.h"

namespace assay::cli {

/// From the command's own installation, with their notices on the standard error.
inline conformance::WorkerSettings worker_settings(const conformance::BackendSpec& backend,
                                                   double timeout) {
  return {.installation = own_installation(),
          .backend = backend,
          .timeout = timeout,
          .on_notice = [](std::string_view notice) { fmt::print(stderr, "{}\n", notice); }};
}

}  // namespace assay::cli

// How the command starts workers.
#pragma once

#include <fmt/core.h>

#include "assay/conformance/expectations/expectations.h"
#include "assay/conformance/worker/executor.h"
#include "assay/conformance/worker/kernel_file.h"

namespace assay::cli {

inline void print_notice(std::string_view notice) { fmt::print(stderr, "{}\n", notice); }

/// Registers those of `--kernels`, if that is given.
inline std::vector<const Schema*> kernels_of(const conformance::BackendSpec& backend) {
  return backend.kernels ? conformance::register_kernels(own_installation(), backend)
                         : std::vector<const Schema*>();
}

/// From the command's own installation, with their notices on the standard error. Of a file of
/// expectations, only the limits count.
inline conformance::WorkerSettings worker_settings(const conformance::BackendSpec& backend,
                                                   double timeout,
                                                   const std::string& expectations = "") {
  return {.installation = own_installation(),
          .backend = backend,
          .timeout = timeout,
          .on_notice = print_notice,
          .limits = expectations.empty() ? conformance::LimitTable()
                                         : conformance::read_expectations(expectations).limits};
}

}  // namespace assay::cli

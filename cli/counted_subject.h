// What `assay count`, `assay gate` and `assay history` are to count.
#pragma once

#include <CLI/App.hpp>

#include "assay/callgrind/repository/builder.h"
#include "assay/conformance/worker/backend_spec.h"
#include "assay/platform/file_arguments.h"

namespace assay::cli {

/// At most one of these is given. With none, it is the reference backend's cases.
struct CountedSubject {
  conformance::BackendSpec backend;
  std::string program;
  std::string benchmark;
  std::string python;
  std::string kernels;
  std::string from;

  void add_options(CLI::App& command);
  std::vector<FileArgument> inputs() const;

  /// `directory` is where paths start, and where the cases run.
  callgrind::Counted count(const callgrind::CountOptions& options,
                           const std::filesystem::path& directory = {}) const;

  /// Completes a project that has its root and its build command, so that it counts this in each
  /// tree. Throws UserError if both sides of a gate would count the same.
  void describe_to(callgrind::Project& project) const;
};

}  // namespace assay::cli

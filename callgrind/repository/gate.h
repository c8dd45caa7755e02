// Comparing a pull request's two sides.
#pragma once

#include "assay/callgrind/diff.h"
#include "assay/callgrind/repository/builder.h"

namespace assay::callgrind {

struct GateJob {
  std::string base;  ///< A commit.
  Settings settings;
  /// Reads them as a tree has them. Empty if they are not kept in the repository.
  std::function<Settings(const std::filesystem::path& tree)> settings_in;
  std::vector<std::string> may_differ;
  /// Gets the working tree's counts at once, so that no later error loses them.
  std::function<void(const Counts&)> save_head;
};

/// Builds and counts a copy of the working tree and then the base, both from clean. Cases that
/// regress are counted again. The base's cached counts spare its build only if the head's equal
/// them: anything outside the repository may have changed since.
Diff gate(const Project& project, const GateJob& job);

}  // namespace assay::callgrind

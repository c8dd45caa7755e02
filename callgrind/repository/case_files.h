// The files in which a repository's cases are written.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay::callgrind {

struct CaseFiles {
  std::vector<std::string> markers;  ///< Any source file with one of these words is one.
  std::vector<std::string> globs;    ///< So is any file whose path from the top matches.

  /// In a checkout or in a tree, sorted, and without what git ignores.
  std::vector<std::string> in(const std::filesystem::path& root) const;
};

}  // namespace assay::callgrind

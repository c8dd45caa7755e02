// Copies of a repository's trees to build in. Each is a repository of its own that borrows the
// user's objects, so a build can ask git for its version, and nothing is registered in the user's.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "assay/platform/descriptor.h"

namespace assay::callgrind {

/// An empty temporary folder that is removed on destruction. It has the same path in every run
/// unless another is using that, because ccache tells compilations apart by their paths. What a
/// killed run has left there is removed.
class BuildFolder {
 public:
  BuildFolder();
  BuildFolder(const BuildFolder&) = delete;
  BuildFolder& operator=(const BuildFolder&) = delete;
  ~BuildFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Descriptor lock_;
};

/// Submodules come from any of the user's that has the commit. One that is no longer among those
/// is fetched, and one that the user has left empty stays so.
void check_out_tree(const std::filesystem::path& root, const std::string& commit,
                    const std::filesystem::path& target);

/// From the top, with those of its submodules.
std::vector<std::filesystem::path> files_in_tree(const std::filesystem::path& tree);

/// The working tree as it is now: with changes and new files, without what git ignores.
void copy_working_tree(const std::filesystem::path& root, const std::filesystem::path& target);

}  // namespace assay::callgrind

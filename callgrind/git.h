// Copies of a repository's trees to build in, made without touching its files, index or refs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "assay/platform/process.h"

namespace assay::callgrind {

/// The top folder of the working tree that holds the current one. Throws UserError outside any.
std::filesystem::path repository_root();

/// The commit at which HEAD left `ref`. Throws UserError for an unknown ref or a shallow clone.
std::string merge_base(const std::filesystem::path& root, const std::string& ref);

/// A command without the variables by which git tells its hooks where the user's index is.
Command outside_repository(const std::vector<std::string>& words,
                           const std::filesystem::path& directory);

/// Temporary git worktrees, removed and forgotten on destruction. Submodules come from the ones
/// that the user has checked out, so nothing is fetched.
class Worktrees {
 public:
  Worktrees() = default;
  Worktrees(const Worktrees&) = delete;
  Worktrees& operator=(const Worktrees&) = delete;
  ~Worktrees();

  void check_out(const std::filesystem::path& root, const std::string& commit,
                 const std::filesystem::path& target);

  /// The working tree as it is now: with changes and new files, without what git ignores.
  void copy(const std::filesystem::path& root, const std::filesystem::path& target);

 private:
  struct Entry {
    std::filesystem::path root;
    std::filesystem::path target;
  };

  void add_empty(const std::filesystem::path& root, const std::string& commit,
                 const std::filesystem::path& target);

  std::vector<Entry> entries_;
};

}  // namespace assay::callgrind

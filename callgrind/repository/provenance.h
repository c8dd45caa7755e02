// Finding the code that was counted for a tree, but did not come from it. Both sides would count
// the same code then, and always agree.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "assay/platform/descriptor.h"
#include "assay/platform/error.h"

namespace assay::callgrind {

/// Unlike a build that fails, this is a fault of every tree alike.
class ForeignCode : public UserError {
  using UserError::UserError;
};

/// Notes which of a folder's files any process opens while this lives. It passes over hidden
/// folders and Python environments.
class OpenedFiles {
 public:
  explicit OpenedFiles(const std::filesystem::path& root);

  /// Call this now and then, or the system's queue may overflow.
  void update();
  /// From the top of the folder.
  const std::set<std::filesystem::path>& files() const { return files_; }
  /// False if the system refused to watch some folder.
  bool is_complete() const { return !folders_.contains(-1); }

 private:
  void watch(const std::filesystem::path& root, const std::filesystem::path& folder);

  Descriptor events_;
  std::map<int, std::filesystem::path> folders_;
  std::set<std::filesystem::path> files_;
};

/// Knows the user's checkout, and the globs of the files that may come from outside a tree.
class Provenance {
 public:
  Provenance(std::filesystem::path root, std::vector<std::string> allowed)
      : root_(std::move(root)), allowed_(std::move(allowed)) {}

  /// Throws ForeignCode for a library or module of the checkout, and for one from elsewhere of
  /// which the tree has another version. `loaded` has the identity of each file by its path.
  void check_loaded(const std::map<std::string, std::string>& loaded,
                    const std::filesystem::path& tree) const;

  /// Those of the checkout's files that a build has opened which could decide its product.
  std::set<std::filesystem::path> inputs_among(std::set<std::filesystem::path> opened,
                                               const std::filesystem::path& tree,
                                               const std::filesystem::path& product) const;

  /// Throws ForeignCode if a tree has sources, and its build has read nothing in it but scripts.
  /// `given` are the files that it had before the build.
  void check_use_of_tree(const std::vector<std::filesystem::path>& given, const OpenedFiles& opened,
                         const std::filesystem::path& product) const;

  /// Throws ForeignCode if the tree does not have just the same. An editor may open a file during
  /// one build, so pass only those that were opened during two.
  void check_input(const std::filesystem::path& input, const std::filesystem::path& tree) const;

 private:
  bool is_allowed(const std::filesystem::path& path) const;

  std::filesystem::path root_;
  std::vector<std::string> allowed_;
};

}  // namespace assay::callgrind

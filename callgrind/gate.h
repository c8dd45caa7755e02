// Building and counting the two sides of a pull request.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "assay/callgrind/counts.h"

namespace assay::callgrind {

enum class Side { base, head };

struct GateJob {
  std::filesystem::path root;  ///< Of the repository.
  std::string base_ref;
  std::string build_command;  ///< For the shell, in the top folder of each tree.
  std::function<Counts(const std::filesystem::path& tree, Side)> count;
  /// Everything that `count` depends on besides the tree, as part of the key to the cache.
  std::string count_key;
  bool use_cache = true;
};

struct BothCounts {
  Counts base;
  Counts head;
};

/// Builds a copy of the working tree and then, unless its counts are cached, the merge base, both
/// from clean at the same temporary path. Progress and the builds' output go to standard error.
BothCounts count_both_sides(const GateJob& job);

/// The path from the top of the tree. Throws UserError if it leads out of the tree, because then
/// both sides would count the same file and always agree.
std::filesystem::path path_in_tree(const std::filesystem::path& tree,
                                   const std::filesystem::path& path);

}  // namespace assay::callgrind

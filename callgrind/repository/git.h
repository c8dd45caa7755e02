// Questions to the user's repository. Nothing here changes its files, index or refs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "assay/platform/process.h"

namespace assay::callgrind {

/// A command without the variables by which git tells its hooks where the user's index is.
Command outside_repository(const std::vector<std::string>& words,
                           const std::filesystem::path& directory);

/// With hooks and the like turned off.
Command git_command(const std::filesystem::path& directory, std::vector<std::string> arguments);

/// The output. Throws UserError if git fails.
std::string git(const Command& command);
std::string git(const std::filesystem::path& directory, const std::vector<std::string>& arguments);

/// Empty if git fails.
std::optional<std::string> try_git(const std::filesystem::path& directory,
                                   const std::vector<std::string>& arguments);

/// The entries of git's output, without empty ones.
std::vector<std::string> entries_of(std::string_view output, char separator);

/// The top folder of the working tree that holds the current one. Throws UserError outside any.
std::filesystem::path repository_root();

/// The commit at which HEAD left `ref`. Throws UserError for an unknown ref or a shallow clone.
std::string merge_base(const std::filesystem::path& root, const std::string& ref);

struct Commit {
  std::string id;
  std::string date;  ///< 2026-01-31
  std::string subject;
};

/// The range's first-parent line, oldest first, with the commit that it starts from. Throws
/// UserError for an unknown or empty range.
std::vector<Commit> commits_in(const std::filesystem::path& root, const std::string& range);

/// The tracked files, and the new ones that git does not ignore. A submodule is one entry.
std::vector<std::string> working_files(const std::filesystem::path& root);

/// The path from `folder` on, unless it lies elsewhere. Links are not followed.
std::optional<std::filesystem::path> path_within(const std::filesystem::path& folder,
                                                 const std::filesystem::path& path);

}  // namespace assay::callgrind

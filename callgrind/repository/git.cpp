#include "assay/callgrind/repository/git.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "assay/callgrind/diagnosis.h"
#include "assay/platform/error.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

namespace fs = std::filesystem;

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

void require_commit(const fs::path& root, const std::string& ref) {
  if (!try_git(root, {"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"})) {
    const std::string refs = git(root, {"for-each-ref", "--format=%(refname:short)"});
    throw UserError("{}", unknown_name("git ref", ref, entries_of(refs, '\n')));
  }
}

void refuse_shallow_clone(const fs::path& root) {
  if (git(root, {"rev-parse", "--is-shallow-repository"}).starts_with("true")) {
    throw UserError(
        "this is a shallow clone, so its history is not known for certain. Run 'git fetch "
        "--unshallow', or check out with fetch-depth: 0 on GitHub or GIT_DEPTH: 0 on GitLab");
  }
}

}  // namespace

Command outside_repository(const std::vector<std::string>& words, const fs::path& directory) {
  Command command = {.words = {"env"}, .directory = directory};
  for (const char* variable : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) {
    command.words.insert(command.words.end(), {"-u", variable});
  }
  command.words.insert(command.words.end(), words.begin(), words.end());
  return command;
}

Command git_command(const fs::path& directory, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c",
                    "core.splitIndex=false", "-c", "submodule.recurse=false"});
  return outside_repository(arguments, directory);
}

std::string git(const Command& command) {
  Captured result = capture(command);
  if (!result.status.ok()) {
    throw UserError("git failed in {}{}", command.directory.string(), quote_end(result.errors, 10));
  }
  return std::move(result.output);
}

std::string git(const fs::path& directory, const std::vector<std::string>& arguments) {
  return git(git_command(directory, arguments));
}

std::optional<std::string> try_git(const fs::path& directory,
                                   const std::vector<std::string>& arguments) {
  Captured result = capture(git_command(directory, arguments));
  return result.status.ok() ? std::optional(std::move(result.output)) : std::nullopt;
}

std::vector<std::string> entries_of(std::string_view output, char separator) {
  std::vector<std::string_view> entries = split(output, separator);
  std::erase(entries, "");
  return {entries.begin(), entries.end()};
}

fs::path repository_root() {
  const Captured result = capture({.words = {"git", "rev-parse", "--show-toplevel"}});
  if (!result.status.ok()) {
    throw UserError("this command must run in a git working tree{}", quote_end(result.errors, 10));
  }
  return first_line(result.output);
}

std::string merge_base(const fs::path& root, const std::string& ref) {
  refuse_shallow_clone(root);
  require_commit(root, ref);
  const std::optional base = try_git(root, {"merge-base", "--end-of-options", ref, "HEAD"});
  if (!base) {
    throw UserError("{} and HEAD have no common ancestor", ref);
  }
  return first_line(*base);
}

std::vector<Commit> commits_in(const fs::path& root, const std::string& range) {
  refuse_shallow_clone(root);
  if (range.find("...") != range.npos) {
    throw UserError("the range {} has three dots; give one line of commits, as in A..B", range);
  }
  for (const std::string& end : entries_of(replace_all(range, "..", "\n"), '\n')) {
    require_commit(root, end);
  }
  std::vector<std::string> ids = entries_of(
      git(root, {"rev-list", "--first-parent", "--reverse", "--end-of-options", range, "--"}),
      '\n');
  if (ids.empty()) {
    throw UserError("the range {} has no commits; the older end comes first, as in v1.0..main",
                    range);
  }
  if (const auto parent = try_git(root, {"rev-parse", "--verify", "--quiet", ids.front() + "^"})) {
    ids.insert(ids.begin(), first_line(*parent));
  }
  const std::string log = git(root, {"rev-list", "--first-parent", "--reverse", "--format=%cs %s",
                                     fmt::format("--max-count={}", ids.size()), ids.back(), "--"});
  // Each commit has two lines.
  const std::vector<std::string> lines = entries_of(log, '\n');
  std::vector<Commit> commits;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const std::string& line = lines.at(2 * i + 1);
    commits.push_back({ids[i], line.substr(0, line.find(' ')), line.substr(line.find(' ') + 1)});
  }
  return commits;
}

std::vector<std::string> working_files(const fs::path& root) {
  const std::vector<std::string> listed =
      entries_of(git(root, {"ls-files", "--cached", "--others", "--exclude-standard", "-z"}), '\0');
  // A file with a merge conflict is listed three times.
  const std::set<std::string> names(listed.begin(), listed.end());
  return {names.begin(), names.end()};
}

std::optional<fs::path> path_within(const fs::path& folder, const fs::path& path) {
  const fs::path relative = path.lexically_relative(folder);
  return relative.empty() || *relative.begin() == ".." ? std::nullopt : std::optional(relative);
}

}  // namespace assay::callgrind

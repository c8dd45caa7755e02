#include "assay/callgrind/git.h"

#include <fcntl.h>

#include <cstdio>
#include <set>

#include "assay/callgrind/diagnosis.h"
#include "assay/platform/error.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

namespace fs = std::filesystem;

Command git_command(const fs::path& directory, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "-c", "core.hooksPath=/dev/null", "-c",
                                       "core.fsmonitor=false", "-c", "submodule.recurse=false"});
  return outside_repository(arguments, directory);
}

Captured try_git(const fs::path& directory, const std::vector<std::string>& arguments) {
  return capture(git_command(directory, arguments));
}

std::string git(const fs::path& directory, const std::vector<std::string>& arguments) {
  Captured result = try_git(directory, arguments);
  if (!result.status.ok()) {
    throw UserError("git {} failed in {}{}", arguments.front(), directory.string(),
                    quote_end(result.errors, 10));
  }
  return std::move(result.output);
}

/// For the short steps that must not be left half done, even after an interrupt.
bool git_to_the_end(const fs::path& directory, const std::vector<std::string>& arguments) {
  const Descriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  Command command = git_command(directory, arguments);
  command.descriptors = {{0, nothing.get()}, {1, nothing.get()}};
  return Process(command).wait().ok();
}

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

bool has_commit(const fs::path& root, const std::string& name) {
  return try_git(root, {"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"})
      .status.ok();
}

bool is_checkout(const fs::path& folder) { return fs::exists(folder / ".git"); }

/// The index still lists the files of a folder that has since become a link.
bool is_behind_link(const fs::path& root, const fs::path& name) {
  const fs::path folder = name.parent_path();
  return !folder.empty() && (fs::is_symlink(root / folder) || is_behind_link(root, folder));
}

}  // namespace

fs::path repository_root() {
  const Captured result = capture({.words = {"git", "rev-parse", "--show-toplevel"}});
  if (!result.status.ok()) {
    throw UserError("assay gate must run in a git working tree{}", quote_end(result.errors, 10));
  }
  return first_line(result.output);
}

std::string merge_base(const fs::path& root, const std::string& ref) {
  if (git(root, {"rev-parse", "--is-shallow-repository"}).starts_with("true")) {
    throw UserError(
        "this is a shallow clone, so the merge base cannot be found for certain. Run 'git fetch "
        "--unshallow', or check out with fetch-depth: 0 on GitHub or GIT_DEPTH: 0 on GitLab");
  }
  if (!has_commit(root, ref)) {
    const std::string refs = git(root, {"for-each-ref", "--format=%(refname:short)"});
    const std::vector<std::string_view> names = split(trim(refs), '\n');
    throw UserError(
        "{}", unknown_name("git ref", ref, std::vector<std::string>(names.begin(), names.end())));
  }
  const Captured result = try_git(root, {"merge-base", "--end-of-options", ref, "HEAD"});
  if (!result.status.ok()) {
    throw UserError("{} and HEAD have no common ancestor{}", ref, quote_end(result.errors, 10));
  }
  return first_line(result.output);
}

Command outside_repository(const std::vector<std::string>& words, const fs::path& directory) {
  Command command = {.words = {"env"}, .directory = directory};
  for (const char* variable : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) {
    command.words.insert(command.words.end(), {"-u", variable});
  }
  command.words.insert(command.words.end(), words.begin(), words.end());
  return command;
}

Worktrees::~Worktrees() {
  for (; !entries_.empty(); entries_.pop_back()) {
    const Entry& entry = entries_.back();
    try {
      // With the folder gone first, git has no submodules or changes in it to object to.
      std::error_code ignored;
      fs::remove_all(entry.target, ignored);
      git_to_the_end(entry.root, {"worktree", "remove", "--force", entry.target});
    } catch (const std::exception& error) {
      std::fprintf(stderr, "assay: %s; run 'git worktree prune'\n", error.what());
    }
  }
}

void Worktrees::add_empty(const fs::path& root, const std::string& commit, const fs::path& target) {
  if (!git_to_the_end(
          root, {"worktree", "add", "--quiet", "--detach", "--no-checkout", target, commit})) {
    throw UserError("git could not add a worktree to {}", root.string());
  }
  entries_.push_back({root, target});
}

void Worktrees::check_out(const fs::path& root, const std::string& commit, const fs::path& target) {
  add_empty(root, commit, target);
  git(target, {"reset", "--quiet", "--hard"});
  const std::string listing = git(target, {"ls-files", "--stage", "-z"});
  for (const std::string_view entry : split(listing, '\0')) {
    if (!entry.starts_with("160000 ")) {
      continue;
    }
    const std::string pinned(split(entry, ' ').at(1));
    const std::string_view path = entry.substr(entry.find('\t') + 1);
    if (!is_checkout(root / path)) {
      continue;
    }
    if (!has_commit(root / path, pinned)) {
      throw UserError("the base needs commit {} of the submodule {}; run 'git fetch' there", pinned,
                      path);
    }
    check_out(root / path, pinned, target / path);
  }
}

void Worktrees::copy(const fs::path& root, const fs::path& target) {
  if (has_commit(root, "HEAD")) {
    add_empty(root, "HEAD", target);
    git(target, {"read-tree", "HEAD"});
  }
  const std::string listing =
      git(root, {"ls-files", "--cached", "--others", "--exclude-standard", "-z"});
  const std::vector<std::string_view> names = split(listing, '\0');
  // A file with a merge conflict is listed three times.
  for (const std::string_view name : std::set(names.begin(), names.end())) {
    const fs::path from = root / name;
    const fs::path to = target / name;
    const fs::file_status status = fs::symlink_status(from);
    if (name.empty() || !fs::exists(status) || is_behind_link(root, name)) {
      continue;
    }
    fs::create_directories(to.parent_path());
    if (fs::is_symlink(status)) {
      fs::copy_symlink(from, to);
    } else if (fs::is_regular_file(status)) {
      fs::copy_file(from, to);
      // Otherwise make could take a stale product, which git does not ignore, for a fresh one.
      fs::last_write_time(to, fs::last_write_time(from));
    } else if (is_checkout(from)) {
      copy(from, to);
    }
  }
}

}  // namespace assay::callgrind

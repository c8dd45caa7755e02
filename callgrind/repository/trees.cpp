#include "assay/callgrind/repository/trees.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "assay/callgrind/repository/git.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

namespace fs = std::filesystem;

bool is_checkout(const fs::path& folder) { return fs::exists(folder / ".git"); }

/// The index still lists the files of a folder that has since become a link.
bool is_behind_link(const fs::path& root, const fs::path& name) {
  const fs::path folder = name.parent_path();
  return !folder.empty() && (fs::is_symlink(root / folder) || is_behind_link(root, folder));
}

/// A repository by its .git folder, since that of a removed submodule has no working tree.
class Store {
 public:
  explicit Store(fs::path folder) : folder_(std::move(folder)) {}

  static Store of(const fs::path& checkout) {
    return Store(trim(git(checkout, {"rev-parse", "--absolute-git-dir"})));
  }

  Command command(std::vector<std::string> arguments, const fs::path& work_tree = "/") const {
    arguments.insert(arguments.begin(),
                     {"--git-dir=" + folder_.string(), "--work-tree=" + work_tree.string()});
    return git_command(work_tree, std::move(arguments));
  }

  std::string ask(std::vector<std::string> arguments) const {
    return std::string(trim(capture(command(std::move(arguments))).output));
  }

  fs::path path(const std::string& name) const { return ask({"rev-parse", "--git-path", name}); }

  /// Empty if there is no such commit.
  std::string commit(const std::string& name) const {
    return ask({"rev-parse", "--verify", "--quiet", name + "^{commit}"});
  }

 private:
  fs::path folder_;
};

/// Makes a repository with the store's objects, refs and origin, at this commit but without files.
void borrow(const Store& store, const std::string& commit, const fs::path& target) {
  fs::create_directories(target);
  git(target, {"init", "--quiet", "--template=",
               "--object-format=" + store.ask({"rev-parse", "--show-object-format"})});
  write_file(target / ".git/objects/info/alternates", store.path("objects").string() + "\n");
  if (const fs::path shallow = store.path("shallow"); fs::exists(shallow)) {
    fs::copy_file(shallow, target / ".git/shallow");
  }
  if (const std::string url = store.ask({"config", "remote.origin.url"}); !url.empty()) {
    git(target, {"config", "remote.origin.url", url});
  }
  const fs::path script = target / ".git/refs-to-make";
  write_file(script, git(store.command({"for-each-ref", "--format=create %(refname) %(objectname)",
                                        "refs/heads", "refs/remotes", "refs/tags"})));
  git(target, {"update-ref", "--no-deref", "HEAD", commit});
  const Descriptor input(::open(script.c_str(), O_RDONLY | O_CLOEXEC));
  Command update = git_command(target, {"update-ref", "--stdin"});
  update.descriptors[0] = input.get();
  git(update);
}

/// The commit of each submodule, by its path.
std::map<fs::path, std::string> submodules_of(const fs::path& checkout) {
  std::map<fs::path, std::string> pinned;
  for (const std::string& entry : entries_of(git(checkout, {"ls-files", "--stage", "-z"}), '\0')) {
    if (entry.starts_with("160000 ")) {
      pinned[entry.substr(entry.find('\t') + 1)] = split(entry, ' ').at(1);
    }
  }
  return pinned;
}

/// The user's submodules, at any depth.
class Submodules {
 public:
  explicit Submodules(const fs::path& root) {
    add_checked_out(root, "");
    add_kept(Store::of(root).path("modules"));
  }

  const Store* with_commit(const std::string& commit) const {
    const auto found = std::ranges::find_if(
        stores_, [&](const Store& store) { return !store.commit(commit).empty(); });
    return found == stores_.end() ? nullptr : &*found;
  }

  bool is_left_empty(const fs::path& path) const { return std::ranges::count(empty_, path) != 0; }

 private:
  void add_checked_out(const fs::path& root, const fs::path& folder) {
    for (const auto& [path, commit] : submodules_of(root / folder)) {
      if (is_checkout(root / folder / path)) {
        stores_.push_back(Store::of(root / folder / path));
        add_checked_out(root, folder / path);
      } else {
        empty_.push_back(folder / path);
      }
    }
  }

  /// Git keeps the repository of a submodule that was removed.
  void add_kept(const fs::path& folder) {
    std::error_code missing;
    for (const fs::path& path : fs::directory_iterator(folder, missing)) {
      const bool is_store = fs::exists(path / "HEAD", missing);
      if (is_store) {
        stores_.emplace_back(path);
      }
      add_kept(is_store ? path / "modules" : path);
    }
  }

  std::vector<Store> stores_;
  std::vector<fs::path> empty_;
};

/// False if something in it cannot be removed.
bool make_empty(const fs::path& folder) {
  std::error_code failure;
  for (const fs::path& left : fs::directory_iterator(folder, failure)) {
    fs::remove_all(left, failure);
  }
  return fs::is_empty(folder, failure);
}

/// `folder` is the place within `tree`.
void check_out(const Store& store, const std::string& commit, const fs::path& tree,
               const fs::path& folder, const Submodules& submodules) {
  const fs::path target = tree / folder;
  borrow(store, commit, target);
  // The store's own settings apply, such as its filters and where a partial clone gets its files.
  Command reading = store.command({"read-tree", "--reset", "-u", commit}, target);
  reading.words.insert(std::ranges::find(reading.words, "git"),
                       "GIT_INDEX_FILE=" + (target / ".git/index").string());
  git(reading);
  for (const auto& [path, pinned] : submodules_of(target)) {
    if (submodules.is_left_empty(folder / path)) {
      continue;
    }
    if (const Store* const inner = submodules.with_commit(pinned)) {
      check_out(*inner, pinned, tree, folder / path, submodules);
    } else if (!try_git(target, {"submodule", "update", "--init", "--recursive", "--", path})) {
      fmt::print(stderr, "Commit {} of the submodule {} is not here and cannot be fetched\n",
                 pinned, (folder / path).string());
    }
  }
}

}  // namespace

BuildFolder::BuildFolder() {
  const fs::path parent = fs::canonical(TemporaryDirectory().path()).parent_path();
  for (int number = 0; !lock_; ++number) {
    path_ = parent / fmt::format("assay-build-{}-{}", ::geteuid(), number);
    const bool is_new = ::mkdir(path_.c_str(), 0700) == 0;
    const bool is_there = is_new || errno == EEXIST;
    // Builds inherit the lock, so that those of a killed run keep it for as long as they write.
    Descriptor folder(is_there ? ::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW) : -1);
    if (!is_there || (is_new && !folder)) {
      throw UserError("cannot make {}: {}", path_.string(), std::strerror(errno));
    }
    struct stat state = {};
    const bool is_busy = ::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_busy && ::fstat(folder.get(), &state) == 0 && state.st_nlink > 0 &&
        (is_new || state.st_uid == ::geteuid()) && make_empty(path_)) {
      lock_ = std::move(folder);
    }
  }
}

BuildFolder::~BuildFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void check_out_tree(const fs::path& root, const std::string& commit, const fs::path& target) {
  check_out(Store::of(root), commit, target, "", Submodules(root));
}

std::vector<fs::path> files_in_tree(const fs::path& tree) {
  std::vector<fs::path> files;
  for (auto entry = fs::recursive_directory_iterator(tree); entry != end(entry); ++entry) {
    if (entry->path().filename() == ".git") {
      entry.disable_recursion_pending();
    } else if (!fs::is_directory(entry->symlink_status())) {
      files.push_back(entry->path().lexically_relative(tree));
    }
  }
  return files;
}

void copy_working_tree(const fs::path& root, const fs::path& target) {
  const Store store = Store::of(root);
  if (const std::string commit = store.commit("HEAD"); !commit.empty()) {
    borrow(store, commit, target);
    git(target, {"read-tree", "HEAD"});
  }
  for (const std::string& name : working_files(root)) {
    const fs::path from = root / name;
    const fs::path to = target / name;
    const fs::file_status status = fs::symlink_status(from);
    // The temporary folder may lie within the repository.
    if (!fs::exists(status) || is_behind_link(root, name) || path_within(from, target)) {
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
      copy_working_tree(from, to);
    }
  }
}

}  // namespace assay::callgrind

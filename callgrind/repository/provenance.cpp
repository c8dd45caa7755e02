#include "assay/callgrind/repository/provenance.h"

#include <sys/inotify.h>

#include <algorithm>
#include <cstring>

#include "assay/callgrind/elf.h"
#include "assay/callgrind/repository/git.h"
#include "assay/callgrind/repository/trees.h"
#include "assay/platform/installation.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view remedy =
    "so both sides would count the same code. If it is not under test, pass --outside";

bool has(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

bool is_environment(const fs::path& folder) {
  return has(folder / "pyvenv.cfg") || has(folder / "conda-meta");
}

bool is_in_environment(const fs::path& root, const fs::path& relative) {
  const fs::path folder = relative.parent_path();
  return !folder.empty() && (is_environment(root / folder) || is_in_environment(root, folder));
}

bool is_named(const fs::path& path, std::initializer_list<std::string_view> globs) {
  return std::ranges::any_of(globs,
                             [&](auto glob) { return glob_match(glob, path.filename().native()); });
}

bool is_object_code(const fs::path& path) {
  return is_named(path, {"*.a", "*.o", "*.so", "*.so.*"});
}

/// What a loader would look for: a library's name, or a module's path from its top package on.
fs::path name_to_load(const fs::path& file) {
  fs::path name = file.filename();
  for (fs::path folder = file.parent_path();
       file.extension() == ".py" && folder.has_filename() && has(folder / "__init__.py");
       folder = folder.parent_path()) {
    name = folder.filename() / name;
  }
  return name;
}

/// The tree's libraries and modules, by the names of their files.
std::multimap<fs::path, fs::path> loadable_files(const fs::path& tree) {
  std::multimap<fs::path, fs::path> files;
  for (const fs::path& path : files_in_tree(tree)) {
    if ((path.extension() == ".py" || is_object_code(path)) && !is_in_environment(tree, path)) {
      files.emplace(path.filename(), tree / path);
    }
  }
  return files;
}

/// A script of the tree may well be named like a module of Python's own.
bool is_standard_module(const std::string& path) {
  return glob_match("*/lib*/python3*/*", path) && !glob_match("*-packages/*", path);
}

}  // namespace

OpenedFiles::OpenedFiles(const fs::path& root)
    : events_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  watch(root, "");
}

void OpenedFiles::watch(const fs::path& root, const fs::path& folder) {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(root / folder, unreadable)) {
    const fs::path name = entry.path().filename();
    if (!entry.is_symlink(unreadable) && entry.is_directory(unreadable) &&
        !name.native().starts_with('.') && !is_environment(entry.path())) {
      watch(root, folder / name);
    }
  }
  // Only now, so that the queue does not fill up with this walk.
  folders_[::inotify_add_watch(events_.get(), (root / folder).c_str(), IN_OPEN)] = folder;
}

void OpenedFiles::update() {
  std::string bytes;
  while (events_.read_into(bytes)) {
  }
  inotify_event event = {};
  for (std::size_t at = 0; at < bytes.size(); at += sizeof event + event.len) {
    std::memcpy(&event, &bytes[at], sizeof event);
    if (event.len > 0 && (event.mask & IN_ISDIR) == 0) {
      files_.insert(folders_[event.wd] / &bytes[at + sizeof event]);
    }
  }
}

bool Provenance::is_allowed(const fs::path& path) const {
  const Installation assay = own_installation();
  const auto matches = [&](const std::string& glob) {
    return glob_match(glob, path.native()) || glob_match("*/" + glob, path.native());
  };
  const std::optional relative = path_within(root_, path);
  return std::ranges::any_of(allowed_, matches) || path_within(assay.libraries(), path) ||
         path_within(assay.share(), path) ||
         (relative && path_within(fs::weakly_canonical(cache_directory()), path));
}

void Provenance::check_loaded(const std::map<std::string, std::string>& loaded,
                              const fs::path& tree) const {
  const std::multimap<fs::path, fs::path> loadable = loadable_files(tree);
  for (const auto& [given, identity] : loaded) {
    const fs::path path = fs::weakly_canonical(given);
    if (path_within(tree, path) || is_allowed(path) || is_standard_module(path)) {
      continue;
    }
    if (const auto relative = path_within(root_, path);
        relative && !is_in_environment(root_, *relative)) {
      throw ForeignCode(
          "{} was loaded from your checkout and not from the tree that was built, {} {}. Otherwise "
          "look for the checkout in LD_LIBRARY_PATH, in PYTHONPATH and in the build",
          path.string(), remedy, shell_quote(relative->string()));
    }
    std::vector<fs::path> versions;
    for (auto [entry, last] = loadable.equal_range(path.filename()); entry != last; ++entry) {
      if (name_to_load(entry->second) == name_to_load(path)) {
        versions.push_back(entry->second);
      }
    }
    // A build may install what it makes.
    const auto is_same = [&wanted = identity](const fs::path& file) {
      return identity_of(file) == wanted;
    };
    if (!versions.empty() && std::ranges::none_of(versions, is_same)) {
      throw ForeignCode("{} was loaded from outside the tree in place of the tree's own {}, {} {}",
                        path.string(), versions.front().lexically_relative(tree).string(), remedy,
                        shell_quote(name_to_load(path).string()));
    }
  }
}

std::set<fs::path> Provenance::inputs_among(std::set<fs::path> opened, const fs::path& tree,
                                            const fs::path& product) const {
  std::erase_if(opened, [&](const fs::path& relative) {
    return is_allowed(root_ / relative) || path_within(tree, root_ / relative) ||
           !(has(tree / relative) || is_object_code(relative) ||
             relative.filename() == product.filename());
  });
  return opened;
}

void Provenance::check_use_of_tree(const std::vector<fs::path>& given, const OpenedFiles& opened,
                                   const fs::path& product) const {
  const auto is_source = [](const fs::path& file) {
    return is_named(file, {"*.c", "*.cc", "*.cpp", "*.cxx"});
  };
  const auto is_used = [&](const fs::path& file) {
    return file == product ||
           (opened.files().contains(file) && !is_named(file, {"*.sh", "*akefile", "*.mk"}));
  };
  if (!product.empty() && opened.is_complete() && !is_allowed(root_ / product) &&
      std::ranges::any_of(given, is_source) && std::ranges::none_of(given, is_used)) {
    throw ForeignCode(
        "the build made {} without reading any source of the tree in which it ran, {} {}",
        product.string(), remedy, shell_quote(product.string()));
  }
}

void Provenance::check_input(const fs::path& input, const fs::path& tree) const {
  // What was built in the checkout and then copied is the same, but is of the head.
  const bool is_source = !git(tree, {"ls-files", "--", ":(literal)" + input.string()}).empty();
  if (!is_source || identity_of(root_ / input) != identity_of(tree / input)) {
    throw ForeignCode(
        "the build read {} from your checkout and not from the tree in which it ran, {} {}. "
        "Otherwise give --build paths that are relative to the top of the repository",
        (root_ / input).string(), remedy, shell_quote(input.string()));
  }
}

}  // namespace assay::callgrind

#include "assay/callgrind/gate.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <optional>
#include <thread>

#include "assay/callgrind/git.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/interrupt.h"

namespace assay::callgrind {
namespace {

namespace fs = std::filesystem;

void build(const std::string& shell_command, const fs::path& tree) {
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  Command command = outside_repository({"sh", "-c", shell_command}, tree);
  command.descriptors = {{0, nothing.get()}, {1, STDERR_FILENO}};
  Process process(command);
  while (!process.poll()) {
    if (interrupted()) {
      throw UserError("interrupted");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (const ExitStatus status = process.wait(); !status.ok()) {
    throw UserError("the build failed with {}: {}", status.describe(), shell_command);
  }
}

Counts build_and_count(const GateJob& job, const fs::path& tree, Side side,
                       const std::string& commit) {
  const std::string label =
      side == Side::head ? "the working tree" : fmt::format("the base, {:.12}", commit);
  try {
    Worktrees worktrees;
    if (side == Side::head) {
      worktrees.copy(job.root, tree);
    } else {
      worktrees.check_out(job.root, commit, tree);
    }
    fmt::print(stderr, "Building {}\n", label);
    build(job.build_command, tree);
    fmt::print(stderr, "Counting {}\n", label);
    return job.count(tree, side);
  } catch (const UserError& error) {
    throw UserError("in {}: {}", label, error.what());
  }
}

/// The head's fingerprint stands for the machine's present state: the base's own is known only
/// after the build that the cache is there to save.
fs::path cache_file(const GateJob& job, const std::string& commit, const Fingerprint& head) {
  std::string key = fmt::format("{:?} {:?}", job.build_command, job.count_key);
  for (const auto& [field, value] : head) {
    key += fmt::format(" {:?}={:?}", field, value);
  }
  for (const char* variable :
       {"CC", "CXX", "CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "CMAKE_BUILD_TYPE"}) {
    const char* const value = std::getenv(variable);
    key += fmt::format(" {:?}", std::string_view(value == nullptr ? "" : value));
  }
  const fs::path folder = cache_directory() / "gate";
  fs::create_directories(folder);
  return folder / fmt::format("{}-{:016x}.json", commit, std::hash<std::string>()(key));
}

std::optional<Counts> read_cached(const fs::path& file) {
  try {
    return read_counts(file);
  } catch (const UserError&) {
    return std::nullopt;  // Missing or damaged: counting again replaces it.
  }
}

}  // namespace

BothCounts count_both_sides(const GateJob& job) {
  const std::string commit = merge_base(job.root, job.base_ref);
  const TemporaryDirectory scratch;
  const fs::path tree = fs::canonical(scratch.path()) / "tree";

  const Counts head = build_and_count(job, tree, Side::head, commit);
  if (!job.use_cache) {
    return {build_and_count(job, tree, Side::base, commit), head};
  }
  const fs::path file = cache_file(job, commit, head.fingerprint);
  if (const std::optional<Counts> base = read_cached(file)) {
    fmt::print(stderr, "Using the cached counts of the base, {:.12}\n", commit);
    return {*base, head};
  }
  const Counts base = build_and_count(job, tree, Side::base, commit);
  write_file(file, to_json(base));
  return {base, head};
}

fs::path path_in_tree(const fs::path& tree, const fs::path& path) {
  const fs::path relative = fs::weakly_canonical(tree / path).lexically_relative(tree);
  if (relative.empty() || *relative.begin() == "..") {
    throw UserError(
        "{} leads out of the tree, so it would be the same file for the base and the head. Give "
        "the path from the top of the repository to what --build makes",
        path.string());
  }
  return relative;
}

}  // namespace assay::callgrind

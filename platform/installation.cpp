#include "assay/platform/installation.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "assay/platform/cgroup.h"
#include "assay/platform/error.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

fs::path from_environment(const char* variable) {
  const char* const value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

fs::path cache_location() {
  if (fs::path chosen = from_environment("ASSAY_CACHE"); !chosen.empty()) {
    return chosen;
  }
  if (const fs::path base = from_environment("XDG_CACHE_HOME"); !base.empty()) {
    return base / "assay";
  }
  if (const fs::path home = from_environment("HOME"); !home.empty()) {
    return home / ".cache/assay";
  }
  throw UserError("HOME is not set; set ASSAY_CACHE to a folder for Assay's cache");
}

}  // namespace

Installation own_installation() {
  return {fs::read_symlink("/proc/self/exe").parent_path().parent_path()};
}

fs::path cache_directory() {
  fs::path directory = fs::absolute(cache_location());
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) {
    throw UserError("cannot create the cache {}: {}; set ASSAY_CACHE to another folder",
                    directory.string(), error.message());
  }
  return directory;
}

int available_cores() {
  cpu_set_t cores;
  const double allowed = ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return static_cast<int>(std::min(allowed, std::ceil(cgroup_quota().cores)));
}

double physical_memory() {
  const double installed = static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * ::getpagesize();
  return std::min(installed, cgroup_quota().bytes);
}

}  // namespace assay

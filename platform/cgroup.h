// The share of the machine that a container, a batch job or a service is given.
#pragma once

#include <filesystem>
#include <limits>

namespace assay {

/// Each is infinite where nothing limits it.
struct Quota {
  double cores = std::numeric_limits<double>::infinity();
  double bytes = std::numeric_limits<double>::infinity();
};

/// The tightest limits of this process's control groups and their ancestors, in version 1 or 2.
/// `root` is the folder that holds proc and sys.
Quota cgroup_quota(const std::filesystem::path& root = "/");

}  // namespace assay

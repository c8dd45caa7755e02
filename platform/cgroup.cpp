#include "assay/platform/cgroup.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "assay/platform/names.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// Where a hierarchy of control groups can be read.
struct Mount {
  fs::path top_group;  ///< A container sees only the part of the hierarchy from here down.
  fs::path folder;
  std::string controllers;  ///< Such as "rw,cpu,cpuacct". Empty in version 2.
};

/// A line is "ID PARENT DEVICE ROOT MOUNT-POINT OPTIONS... - TYPE SOURCE OPTIONS"; see proc(5).
std::vector<Mount> cgroup_mounts(const fs::path& root) {
  constexpr std::size_t least_fields = 10;
  std::vector<Mount> mounts;
  std::ifstream file(root / "proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string_view> fields = split(line, ' ');
    const std::string_view type = fields.size() < least_fields ? "" : fields[fields.size() - 3];
    if (type == "cgroup" || type == "cgroup2") {
      mounts.push_back({fields[3], root / fs::path(fields[4]).relative_path(),
                        std::string(type == "cgroup" ? fields.back() : "")});
    }
  }
  return mounts;
}

/// This process's group in that hierarchy. A line is "ID:CONTROLLERS:GROUP".
std::optional<fs::path> own_group(const fs::path& root, const Mount& mount) {
  const std::vector<std::string_view> mounted = split(mount.controllers, ',');
  std::ifstream file(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, group)) {
    const std::string first = controllers.substr(0, controllers.find(','));
    if (first.empty() ? mounted.empty() : std::ranges::count(mounted, first) > 0) {
      return group;
    }
  }
  return std::nullopt;
}

/// The next number. A missing file, "max" and -1 all mean that there is no limit.
double read_limit(std::istream& file) {
  double limit = 0;
  return file >> limit && limit > 0 ? limit : unlimited;
}

double cores_of(std::istream& quota_file, std::istream& period_file) {
  const double quota = read_limit(quota_file);
  const double period = read_limit(period_file);
  return period == unlimited ? unlimited : quota / period;
}

void tighten(Quota& quota, const fs::path& group) {
  std::ifstream cpu(group / "cpu.max");
  std::ifstream memory(group / "memory.max");
  std::ifstream old_cpu_quota(group / "cpu.cfs_quota_us");
  std::ifstream old_cpu_period(group / "cpu.cfs_period_us");
  std::ifstream old_memory(group / "memory.limit_in_bytes");
  quota.cores =
      std::min({quota.cores, cores_of(cpu, cpu), cores_of(old_cpu_quota, old_cpu_period)});
  quota.bytes = std::min({quota.bytes, read_limit(memory), read_limit(old_memory)});
}

}  // namespace

Quota cgroup_quota(const fs::path& root) {
  Quota quota;
  for (const Mount& mount : cgroup_mounts(root)) {
    const fs::path below = own_group(root, mount).value_or("").lexically_relative(mount.top_group);
    if (below.empty() || *below.begin() == "..") {
      continue;  // This mount shows other processes' groups.
    }
    fs::path group = mount.folder;
    tighten(quota, group);
    for (const fs::path& name : below) {
      group /= name;
      tighten(quota, group);
    }
  }
  return quota;
}

}  // namespace assay

#include "assay/platform/cgroup.h"

#include <gmock/gmock.h>

#include <cmath>

#include "assay/platform/files.h"

namespace assay {
namespace {

using testing::FieldsAre;

class Cgroup : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories((root_.path() / name).parent_path());
    write_file(root_.path() / name, content);
  }

  Quota quota() const { return cgroup_quota(root_.path()); }

 private:
  TemporaryDirectory root_;
};

TEST_F(Cgroup, WithoutAnyThereIsNoLimit) { EXPECT_THAT(quota(), FieldsAre(INFINITY, INFINITY)); }

TEST_F(Cgroup, InVersion2TheTightestAncestorDecides) {
  write("proc/self/mountinfo", "35 24 0:30 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw\n");
  write("proc/self/cgroup", "0::/jobs/ours\n");
  write("sys/fs/cgroup/jobs/ours/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/jobs/ours/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/theirs/memory.max", "1\n");
  EXPECT_THAT(quota(), FieldsAre(INFINITY, INFINITY));

  write("sys/fs/cgroup/jobs/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/memory.max", "8000\n");
  write("sys/fs/cgroup/jobs/ours/memory.max", "4000\n");
  EXPECT_THAT(quota(), FieldsAre(1.5, 4000));
}

TEST_F(Cgroup, InVersion1EachControllerHasItsOwnGroupAndMount) {
  write("proc/self/mountinfo",
        "1 0 0:1 / / rw - overlay overlay rw\n"
        "2 1 0:2 /docker/a /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
        "3 1 0:3 /docker/a /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
  write("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/a/job\n3:cpu,cpuacct:/docker/a\n0::/\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "50000\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4096\n");
  EXPECT_THAT(quota(), FieldsAre(INFINITY, 4096));

  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  EXPECT_THAT(quota(), FieldsAre(4, 4096));
}

}  // namespace
}  // namespace assay

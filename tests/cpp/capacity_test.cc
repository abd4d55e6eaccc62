#include "src/jit/client/capacity.h"

#include <gtest/gtest.h>

#include <map>

#include "cache/files.h"

namespace hotjit {
namespace {

constexpr uint64_t kGib = 1 << 30;

Capacity MeasureWith(std::map<std::string, std::string> files) {
  const cache::ScratchDirectory root(::testing::TempDir());
  files["/proc/meminfo"] = "MemTotal: 67108864 kB\nMemAvailable:   33554432 kB\n";
  for (const auto& [path, text] : files) {
    cache::MakePrivateDirectories(cache::ParentOf(root.path() + path));
    cache::WriteFile(root.path() + path, text);
  }
  return Capacity::Measure(root.path());
}

TEST(Capacity, FollowsTheTightestGroupAboveUnderVersion2) {
  const Capacity capacity = MeasureWith({
      {"/proc/self/cgroup", "0::/pod/job\n"},
      {"/proc/self/mountinfo", "30 2 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"},
      {"/cg/pod/job/cpu.max", "max 100000\n"},
      {"/cg/pod/job/memory.max", "max\n"},
      {"/cg/pod/cpu.max", "50000 100000\n"},
      {"/cg/pod/memory.max", "8589934592\n"},
      {"/cg/pod/memory.current", "6442450944\n"},
      {"/cg/pod/memory.stat", "anon 1\ninactive_file 1073741824\nactive_file 2147483648\n"},
  });
  EXPECT_EQ(capacity.cores, 1);
  EXPECT_EQ(capacity.free_bytes, 5 * kGib);
}

TEST(Capacity, FollowsAContainersOwnMountsUnderVersion1) {
  const Capacity capacity = MeasureWith({
      {"/proc/self/cgroup", "4:memory:/docker/a/inner\n2:cpu,cpuacct:/docker/a\n0::/\n"},
      {"/proc/self/mountinfo",
       "37 36 0:33 /docker/a /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
       "38 36 0:34 /docker/a /cg/memory ro - cgroup cgroup rw,memory\n"},
      {"/cg/cpu/cpu.cfs_quota_us", "100000\n"},
      {"/cg/cpu/cpu.cfs_period_us", "100000\n"},
      {"/cg/memory/memory.limit_in_bytes", "9223372036854771712\n"},
      {"/cg/memory/inner/memory.limit_in_bytes", "4294967296\n"},
      {"/cg/memory/inner/memory.usage_in_bytes", "2147483648\n"},
      {"/cg/memory/inner/memory.stat", "inactive_file 5\ntotal_inactive_file 1073741824\n"},
  });
  EXPECT_EQ(capacity.cores, 1);
  EXPECT_EQ(capacity.free_bytes, 3 * kGib);
}

TEST(Capacity, IsTheMachinesWithoutLimits) {
  const Capacity capacity = MeasureWith({
      {"/proc/self/cgroup", "1:cpu:/\n"},
      {"/proc/self/mountinfo", "37 36 0:33 / /cg rw - cgroup cgroup rw,cpu\n"},
      {"/cg/cpu.cfs_quota_us", "-1\n"},
      {"/cg/cpu.cfs_period_us", "100000\n"},
  });
  EXPECT_EQ(capacity.cores, MeasureWith({}).cores);
  EXPECT_EQ(capacity.free_bytes, 32 * kGib);
}

TEST(Capacity, AllowsAsManyBuildsAsBothCoresAndMemoryDoAndAtLeastOne) {
  EXPECT_EQ((Capacity{8, 64 * kGib}).Builds(kGib), 8);
  EXPECT_EQ((Capacity{8, 7 * kGib}).Builds(2 * kGib), 3);
  EXPECT_EQ((Capacity{8, 0}).Builds(kGib), 1);
}

}  // namespace
}  // namespace hotjit

#ifndef HOTJIT_JIT_CLIENT_CAPACITY_H_
#define HOTJIT_JIT_CLIENT_CAPACITY_H_

#include <cstddef>
#include <cstdint>
#include <string>

namespace hotjit {

// What this process may use, within its affinity and the limits of its cgroups.
struct Capacity {
  size_t cores = 1;
  uint64_t free_bytes = 0;

  // `root` goes in front of /proc and of the cgroups' mount points.
  static Capacity Measure(const std::string& root = "");

  // How many builds of this size fit. It is at least one.
  size_t Builds(uint64_t bytes_each) const;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_CAPACITY_H_

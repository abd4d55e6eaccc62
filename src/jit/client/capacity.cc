#include "src/jit/client/capacity.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <optional>
#include <sstream>
#include <thread>

#include "cache/files.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// The kernel's files claim to be empty, so they are read as streams.
std::string ReadText(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<std::string> ReadWords(const std::string& path) { return Split(ReadText(path), " \n"); }

// Nothing for "max" and "-1", which mean no limit.
std::optional<uint64_t> NumberAt(const std::vector<std::string>& words, size_t index) {
  if (index >= words.size()) return std::nullopt;
  const std::string& word = words[index];
  uint64_t number = 0;
  const std::errc error = std::from_chars(word.data(), word.data() + word.size(), number).ec;
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<uint64_t> NumberAfter(const std::vector<std::string>& words,
                                    const std::string& name) {
  return NumberAt(words, std::ranges::find(words, name) - words.begin() + 1);
}

bool Lists(const std::string& list, const std::string& name) {
  return std::ranges::count(Split(list, ","), name) > 0;
}

// The folders of this process's group and of those above it, under version 1 and version 2.
std::vector<std::string> GroupsFor(const std::string& controller, const std::string& root) {
  std::vector<std::string> folders;
  const std::vector<std::string> memberships = Split(ReadText(root + "/proc/self/cgroup"), "\n");
  for (const std::string& line : Split(ReadText(root + "/proc/self/mountinfo"), "\n")) {
    const bool is_unified = line.find(" - cgroup2 ") != std::string::npos;
    if (!is_unified && line.find(" - cgroup ") == std::string::npos) continue;
    const std::vector<std::string> mount = Split(line, " ");
    if (mount.size() < 5 || (!is_unified && !Lists(mount.back(), controller))) continue;
    for (const std::string& membership : memberships) {
      const size_t first = membership.find(':') + 1;
      const size_t second = membership.find(':', first);
      const std::string controllers = membership.substr(first, second - first);
      if (is_unified ? !controllers.empty() : !Lists(controllers, controller)) continue;
      // A container's mount shows only a part of the tree.
      std::string path = membership.substr(second + 1);
      if (mount[3] != "/") path = path.starts_with(mount[3]) ? path.substr(mount[3].size()) : "";
      for (; path.starts_with('/'); path = cache::ParentOf(path)) {
        folders.push_back(root + mount[4] + path);
      }
      folders.push_back(root + mount[4]);
    }
  }
  return folders;
}

std::optional<uint64_t> CoresOf(const std::string& group) {
  std::vector<std::string> words = ReadWords(group + "/cpu.max");
  Append(words, ReadWords(group + "/cpu.cfs_quota_us"));
  Append(words, ReadWords(group + "/cpu.cfs_period_us"));
  const std::optional<uint64_t> quota = NumberAt(words, 0);
  const uint64_t period = NumberAt(words, 1).value_or(0);
  if (!quota || period == 0) return std::nullopt;
  return (*quota + period - 1) / period;
}

std::optional<uint64_t> FreeBytesOf(const std::string& group) {
  const auto read = [&](const char* file) { return NumberAt(ReadWords(group + "/" + file), 0); };
  uint64_t limit = UINT64_MAX;
  for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    limit = std::min(limit, read(file).value_or(limit));
  }
  if (limit >= uint64_t{1} << 62) return std::nullopt;
  uint64_t used = read("memory.current").value_or(0) + read("memory.usage_in_bytes").value_or(0);
  // Cached files count as used, and are given up on demand.
  const std::vector<std::string> statistics = ReadWords(group + "/memory.stat");
  for (const std::string name : {"active_file", "inactive_file"}) {
    const uint64_t own = NumberAfter(statistics, name).value_or(0);
    used -= std::min(used, NumberAfter(statistics, "total_" + name).value_or(own));
  }
  return limit - std::min(limit, used);
}

size_t CoresByAffinity() {
  cpu_set_t cores;
  // It fails on a machine with more cores than the set has bits.
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return std::thread::hardware_concurrency();
  return CPU_COUNT(&cores);
}

}  // namespace

Capacity Capacity::Measure(const std::string& root) {
  const auto available_kib = NumberAfter(ReadWords(root + "/proc/meminfo"), "MemAvailable:");
  Capacity capacity{CoresByAffinity(), available_kib ? *available_kib << 10 : UINT64_MAX};
  for (const std::string& group : GroupsFor("cpu", root)) {
    capacity.cores = std::min<uint64_t>(capacity.cores, CoresOf(group).value_or(UINT64_MAX));
  }
  for (const std::string& group : GroupsFor("memory", root)) {
    capacity.free_bytes = std::min(capacity.free_bytes, FreeBytesOf(group).value_or(UINT64_MAX));
  }
  return capacity;
}

size_t Capacity::Builds(uint64_t bytes_each) const {
  return std::max<uint64_t>(1, std::min<uint64_t>(cores, free_bytes / bytes_each));
}

}  // namespace hotjit

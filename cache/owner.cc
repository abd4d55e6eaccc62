#include "cache/owner.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "cache/digest.h"
#include "cache/files.h"
#include "src/support/process_status.h"

namespace hotjit::cache {
namespace {

constexpr size_t kMachineDigits = 16;
constexpr std::string_view kUnknownMachine = "0000000000000000";
constexpr int64_t kAbandonedAfterNs = 24 * 3600 * kNsPerSecond;

// Equal for two processes only if a pid means the same to both.
std::string ThisMachine() {
  std::error_code unknown;
  const std::string boot = ReadProcFile("/proc/sys/kernel/random/boot_id");
  const std::string pids = std::filesystem::read_symlink("/proc/self/ns/pid", unknown);
  if (boot.empty() || pids.empty() ||
      std::filesystem::read_symlink("/proc/self", unknown) != std::to_string(getpid())) {
    return std::string(kUnknownMachine);
  }
  return Digest::Of(boot + pids).Hex().substr(0, kMachineDigits);
}

}  // namespace

std::string OwnerTag() {
  return ThisMachine() + "." + std::to_string(getpid()) + "." +
         std::to_string(StatusOf(getpid()).value_or(ProcessStatus()).start_ticks);
}

OwnerState StateOfOwner(const std::string& text) {
  std::array<char, kMachineDigits + 1> digits{};
  pid_t pid = 0;
  uint64_t start_ticks = 0;
  // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the widths rule out overflow
  const int count =
      std::sscanf(text.c_str(), "%16[0-9a-f].%9d.%19" SCNu64, digits.data(), &pid, &start_ticks);
  // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
  const std::string_view machine = digits.data();
  if (count != 3 || machine.size() != kMachineDigits || pid <= 0) return OwnerState::kNoTag;
  if (machine == kUnknownMachine || machine != ThisMachine()) return OwnerState::kOutOfSight;
  const std::optional<ProcessStatus> status = StatusOf(pid);
  if (!status) {
    return kill(pid, 0) != 0 && errno == ESRCH ? OwnerState::kGone : OwnerState::kOutOfSight;
  }
  if (status->has_ended || status->start_ticks != start_ticks) return OwnerState::kGone;
  return status->is_stopped ? OwnerState::kStopped : OwnerState::kRunning;
}

void RemoveAbandonedDirectories(const std::string& parent, std::string_view prefix) {
  for (const std::string& name : ListDirectory(parent)) {
    if (!name.starts_with(prefix)) continue;
    const std::string path = parent + "/" + name;
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || status.st_uid != geteuid()) continue;
    const OwnerState owner = StateOfOwner(name.substr(prefix.size()));
    const bool is_old = status.st_mtime < (NowNs() - kAbandonedAfterNs) / kNsPerSecond;
    if (owner == OwnerState::kGone || (owner == OwnerState::kOutOfSight && is_old)) {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  }
}

}  // namespace hotjit::cache

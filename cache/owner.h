// Marks locks and temporary files with their process, so that others can tell when it has ended.
#ifndef HOTJIT_CACHE_OWNER_H_
#define HOTJIT_CACHE_OWNER_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hotjit::cache {

struct ProcessStatus {
  bool is_stopped = false;
  bool has_ended = false;
  uint64_t start_ticks = 0;
  uint64_t resident_bytes = 0;
};

// Nothing if /proc does not show the process.
std::optional<ProcessStatus> StatusOf(pid_t pid);

// "<machine>.<pid>.<start time>", for this process.
std::string OwnerTag();

enum class OwnerState : uint8_t {
  kNoTag,
  kOutOfSight,  // on another machine, in another container, or from before a reboot
  kRunning,
  kStopped,
  kGone,
};

// Judges the tag that `text` starts with.
OwnerState StateOfOwner(const std::string& text);

// Removes the folders in `parent` that are named `prefix` and a tag, and whose owner has left them.
void RemoveAbandonedDirectories(const std::string& parent, std::string_view prefix = "");

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_OWNER_H_

// Marks locks and temporary files with their process, so that others can tell when it has ended.
#ifndef HOTJIT_CACHE_OWNER_H_
#define HOTJIT_CACHE_OWNER_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace hotjit::cache {

// "<machine>.<pid>.<start time>", for this process.
std::string OwnerTag();

enum class OwnerState : uint8_t {
  kNoTag,
  kOutOfSight,  // on another machine, in another container, or from before a reboot
  kRunning,
  kStopped,
  kGone,
};

// The state of the process whose OwnerTag `text` starts with.
OwnerState StateOfOwner(const std::string& text);

// Removes the folders in `parent` that are named `prefix` and a tag, and whose owner has left them.
void RemoveAbandonedDirectories(const std::string& parent, std::string_view prefix = "");

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_OWNER_H_

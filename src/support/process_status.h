#ifndef HOTJIT_SUPPORT_PROCESS_STATUS_H_
#define HOTJIT_SUPPORT_PROCESS_STATUS_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace hotjit {

struct ProcessStatus {
  bool is_stopped = false;
  bool has_ended = false;
  uint64_t start_ticks = 0;
  uint64_t resident_bytes = 0;
};

// Nothing if /proc does not show the process.
std::optional<ProcessStatus> StatusOf(pid_t pid);

// The start of a file in /proc, whose files report no size. Empty if it cannot be read.
std::string ReadProcFile(const std::string& path);

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_PROCESS_STATUS_H_

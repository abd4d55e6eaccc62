#ifndef HOTJIT_SUPPORT_CPU_H_
#define HOTJIT_SUPPORT_CPU_H_

#include <fstream>
#include <string>

#include "src/support/text.h"

namespace hotjit {

// This machine's model of CPU and its features, for a key.
inline std::string DescribeCpu() {
  std::ifstream info("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    if (StartsWithAny(line, {"vendor_id", "cpu family", "model", "flags"})) description += line;
  }
  return description;
}

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_CPU_H_

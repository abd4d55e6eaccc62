#ifndef HOTJIT_JIT_REQUEST_NATIVE_CPU_H_
#define HOTJIT_JIT_REQUEST_NATIVE_CPU_H_

#include <fstream>
#include <string>

#include "src/jit/request/request.h"
#include "src/support/text.h"

namespace hotjit {

// What `-march=native` and its like mean on this machine, for a key. Empty without such a flag.
inline std::string DescribeCpuIfNative(const HostFlags& flags) {
  const auto is_native = [](const std::string& flag) { return flag.ends_with("=native"); };
  if (std::ranges::none_of(flags.code, is_native)) return "";
  std::ifstream info("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    if (StartsWithAny(line, {"vendor_id", "cpu family", "model", "flags"})) {
      description += line;
    }
  }
  return description;
}

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_NATIVE_CPU_H_

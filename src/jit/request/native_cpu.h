#ifndef HOTJIT_JIT_REQUEST_NATIVE_CPU_H_
#define HOTJIT_JIT_REQUEST_NATIVE_CPU_H_

#include <string>

#include "src/jit/request/request.h"
#include "src/support/cpu.h"

namespace hotjit {

// What `-march=native` and its like mean on this machine, for a key. Empty without such a flag.
inline std::string DescribeCpuIfNative(const HostFlags& flags) {
  const auto is_native = [](const std::string& flag) { return flag.ends_with("=native"); };
  return std::ranges::any_of(flags.code, is_native) ? DescribeCpu() : "";
}

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_NATIVE_CPU_H_

#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVJITLINK_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVJITLINK_H_

#include <algorithm>
#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"
#include "src/jit/request/toolkits/toolchain.h"

namespace hotjit::compiler {

// `flags` are spelled as for NVRTC.
inline bool IsRelocatable(const std::vector<std::string>& flags) {
  return std::ranges::count(flags, "--relocatable-device-code=true") > 0;
}

struct LinkInput {
  enum class Kind : uint8_t { kPtx = 2, kLtoIr = 3, kArchive = 6 };  // nvJitLink's numbers
  Kind kind;
  std::string name;  // for the log
  std::string bytes;
};

// Assembles and links the inputs into a cubin. LTO-IR is optimised as a whole, and can also give
// PTX. It heeds those of NVRTC's `flags` that concern these steps. Any thread may call it.
DeviceCode LinkWithNvJitLink(const GpuToolkit& toolkit, const std::vector<LinkInput>& inputs,
                             const std::string& target, const std::vector<std::string>& flags);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVJITLINK_H_

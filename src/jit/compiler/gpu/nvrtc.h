#ifndef HOTJIT_JIT_COMPILER_GPU_NVRTC_H_
#define HOTJIT_JIT_COMPILER_GPU_NVRTC_H_

#include <string>
#include <vector>

#include "src/jit/compiler/gpu/device_source.h"
#include "src/jit/toolchain.h"

namespace hotjit::compiler {

struct DeviceCode {
  bool succeeded = false;
  std::string log;
  std::string target;
  std::string image;                 // a cubin, or PTX
  std::vector<std::string> symbols;  // one for each name expression
};

// Compiles for one target. Any thread may call it. It loads NVRTC the first time, and throws
// std::runtime_error if it cannot. `names` are the addresses that must exist in the result.
DeviceCode CompileWithNvrtc(const GpuToolkit& toolkit, const DeviceSource& source,
                            const std::vector<std::string>& names, const std::string& target,
                            const std::vector<std::string>& flags);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_NVRTC_H_

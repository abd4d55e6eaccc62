#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVRTC_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVRTC_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"
#include "src/jit/compiler/slice/slice.h"
#include "src/jit/request/toolkits/toolchain.h"

namespace hotjit::compiler {

// The targets that NVRTC knows, in rising order: 90 stands for sm_90.
std::vector<int> ArchsOfNvrtc(const GpuToolkit& toolkit);

// Compiles for one target. Any thread may call it. It loads NVRTC the first time, and throws
// std::runtime_error if it cannot.
DeviceCode CompileWithNvrtc(const GpuToolkit& toolkit, const Slice& slice,
                            const DeviceTarget& target, const std::vector<std::string>& flags);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVRTC_H_

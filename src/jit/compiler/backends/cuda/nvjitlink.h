#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVJITLINK_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVJITLINK_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"
#include "src/jit/request/toolkits/toolchain.h"

namespace hotjit::compiler {

// Turns PTX into a cubin. It heeds those of NVRTC's `flags` that are for the assembler.
DeviceCode AssemblePtx(const GpuToolkit& toolkit, const std::string& ptx, const std::string& target,
                       const std::vector<std::string>& flags);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVJITLINK_H_

#ifndef HOTJIT_JIT_COMPILER_GPU_CUDA_NVRTC_LOG_H_
#define HOTJIT_JIT_COMPILER_GPU_CUDA_NVRTC_LOG_H_

#include <vector>

#include "src/jit/compiler/gpu/cuda/nvrtc.h"
#include "src/jit/compiler/gpu/device_source.h"
#include "src/jit/compiler/report.h"

namespace hotjit::compiler {

// The errors in the log of a failed compilation, at the user's own lines.
std::vector<Problem> ReadNvrtcErrors(const DeviceCode& code, const DeviceSource& source);
std::vector<Problem> ReadNvrtcWarnings(const DeviceCode& code, const DeviceSource& source);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_CUDA_NVRTC_LOG_H_

#ifndef HOTJIT_JIT_COMPILER_GPU_HIP_HIPRTC_LOG_H_
#define HOTJIT_JIT_COMPILER_GPU_HIP_HIPRTC_LOG_H_

#include <vector>

#include "src/jit/compiler/gpu/device_code.h"
#include "src/jit/compiler/gpu/device_source.h"

namespace hotjit::compiler {

// The errors in the log of a failed compilation, at the user's own lines.
std::vector<Problem> ReadHiprtcErrors(const DeviceCode& code, const DeviceSource& source);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_HIP_HIPRTC_LOG_H_

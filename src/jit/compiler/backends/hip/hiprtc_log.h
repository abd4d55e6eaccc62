#ifndef HOTJIT_JIT_COMPILER_BACKENDS_HIP_HIPRTC_LOG_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_HIP_HIPRTC_LOG_H_

#include <vector>

#include "src/jit/compiler/device/device_code.h"
#include "src/jit/compiler/report.h"
#include "src/jit/compiler/slice/slice.h"

namespace hotjit::compiler {

// The errors in the log of a failed compilation, at the user's own lines.
std::vector<Problem> ReadHiprtcErrors(const DeviceCode& code, const Slice& slice);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_HIP_HIPRTC_LOG_H_

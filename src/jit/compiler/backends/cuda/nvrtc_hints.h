// Adds to the log of a failed compilation what hotjit knows better than NVRTC.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVRTC_HINTS_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVRTC_HINTS_H_

#include <string>
#include <vector>

#include "src/jit/compiler/slice/slice.h"

namespace hotjit::compiler {

// The assembler's errors as NVRTC would have written them, had it known their places. The first
// line still says whose they are.
std::string AsNvrtcLog(const std::vector<Problem>& errors);

// Makes the errors that come from a lack of -rdc=true, or from the target, say so.
std::string AddRemedies(const std::string& log, const Slice& slice, bool is_relocatable);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVRTC_HINTS_H_

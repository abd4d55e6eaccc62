// Decides which vendor and which GPUs a request is for.
#ifndef HOTJIT_JIT_REQUEST_FLAGS_GPU_CHOICE_H_
#define HOTJIT_JIT_REQUEST_FLAGS_GPU_CHOICE_H_

#include <hotjit/compile_error.h>

#include "src/jit/request/request.h"

namespace hotjit {

// Nothing names a target, and no GPU is visible.
class NoTargetError : public CompileError {
 public:
  using CompileError::CompileError;
};

// For a request with GPU sources: settles its back end, reads that vendor's flags, and chooses the
// targets from the options, the flags, the variables and the visible GPUs.
void AddGpuFlagsAndTargets(const CompileOptions& options, Request& request);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_GPU_CHOICE_H_

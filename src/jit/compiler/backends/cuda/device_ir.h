#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_DEVICE_IR_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_DEVICE_IR_H_

#include <clang/Frontend/CompilerInstance.h>

namespace hotjit::compiler {

// Has Clang's device pass give its variables and kernels the kinds and names that they have under
// NVRTC, before it optimises them.
void CorrectDeviceIr(clang::CompilerInstance& compiler);

// Gives a library's instructions the line of the user's that they were inlined into. Clang's PTX
// has no record of inlining, which an error could otherwise follow.
void PlaceCodeAtUsersLines(clang::CompilerInstance& compiler);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_DEVICE_IR_H_

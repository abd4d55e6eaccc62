// Clang refuses a call that passes a vector between functions of different targets, and has no
// option for that. It does not check if every function seems to have the widest vectors.
#ifndef HOTJIT_JIT_COMPILER_GCC_VECTOR_CHECKS_H_
#define HOTJIT_JIT_COMPILER_GCC_VECTOR_CHECKS_H_

#include <clang/Basic/TargetOptions.h>
#include <llvm/IR/Module.h>

namespace hotjit::compiler {

// For before a parse.
void PretendWidestVectors(clang::TargetOptions& options);
// For after it. `module` may be null. The calls are then left to host/target_features.h.
void StopPretending(clang::TargetOptions& options, llvm::Module* module);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GCC_VECTOR_CHECKS_H_

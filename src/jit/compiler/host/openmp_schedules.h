#ifndef HOTJIT_JIT_COMPILER_HOST_OPENMP_SCHEDULES_H_
#define HOTJIT_JIT_COMPILER_HOST_OPENMP_SCHEDULES_H_

#include <llvm/IR/Module.h>

namespace hotjit::compiler {

// For `schedule(simd: static, n)`, Clang steps by a stride that libomp does not set, and iterations
// run many times. This asks for plain chunks, which is the same schedule at a SIMD width of one.
void AvoidBalancedChunks(llvm::Module& module);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HOST_OPENMP_SCHEDULES_H_

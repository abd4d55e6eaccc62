#ifndef HOTJIT_JIT_COMPILER_GPU_FOREIGN_WORK_H_
#define HOTJIT_JIT_COMPILER_GPU_FOREIGN_WORK_H_

#include <llvm/IR/Module.h>

namespace hotjit::compiler {

// Whether a module may queue GPU work that no thunk sees: through the driver, Thrust, a function
// that is looked up at run time, or threads of its own, whose stream tables are empty.
bool QueuesWorkOutOfReach(const llvm::Module& module);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_FOREIGN_WORK_H_

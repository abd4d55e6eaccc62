// Where a module launches, and which of its functions lead there.
#ifndef HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_PATHS_H_
#define HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_PATHS_H_

#include <llvm/ADT/DenseSet.h>

#include <list>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

using Values = llvm::DenseSet<const llvm::Value*>;

// The kernel whose stub or handle `value` is, or null.
const clang::ValueDecl* KernelOf(const llvm::Value* value, const TranslationUnit& unit);
// The first half of `<<<>>>`. The second is a call of the kernel's stub, which launches.
bool IsConfiguration(const llvm::Function& function);
// Whether this is either half of `<<<>>>`, or another runtime function that launches and returns a
// status.
bool IsLaunch(const llvm::Function& function, const TranslationUnit& unit);

// The functions that can reach a launch, and the tables and other constants through which they do.
Values FunctionsThatLaunch(const Units& units);
// The functions from which an exception could end the process: those that run under a thread's
// start, a noexcept function or a C caller.
Values FunctionsThatMustNotThrow(const Units& units, const Values& launching);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_PATHS_H_

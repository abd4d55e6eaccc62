#ifndef HOTJIT_JIT_COMPILER_BUILD_H_
#define HOTJIT_JIT_COMPILER_BUILD_H_

#include <llvm/ADT/STLFunctionalExtras.h>

#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// Does the job's task, and calls `answer` once. Freeing the ASTs takes a while, so that comes
// after the answer.
void Build(Session& session, llvm::function_ref<void(Reply)> answer);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BUILD_H_

#ifndef HOTJIT_JIT_COMPILER_STREAMS_FOREIGN_WORK_H_
#define HOTJIT_JIT_COMPILER_STREAMS_FOREIGN_WORK_H_

#include <llvm/IR/Module.h>

#include "src/jit/compiler/streams/call_graph.h"

namespace hotjit::compiler {

// Whether a module may queue GPU work that no thunk sees: through the driver, Thrust, a function
// that is looked up at run time, or threads of its own, whose stream tables are empty.
bool QueuesWorkOutOfReach(const TranslationUnit& unit);

// For a drop-in, whose entry points hotjit does not know: puts a fence around each call that may
// queue work on the default stream. Returns whether there was one.
bool FenceForeignCalls(TranslationUnit& unit, llvm::ArrayRef<const llvm::Function*> unredirected,
                       const CallContext& context);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_FOREIGN_WORK_H_

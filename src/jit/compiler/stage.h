#ifndef HOTJIT_JIT_COMPILER_STAGE_H_
#define HOTJIT_JIT_COMPILER_STAGE_H_

#include "src/jit/client/protocol.h"

namespace hotjit::compiler {

// Tells the caller what the build does from now on. Only the build's own thread may.
inline void BeginStage(std::string_view name) { SendFrame(kCompilerSocket, name); }

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STAGE_H_

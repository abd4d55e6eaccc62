#ifndef HOTJIT_JIT_COMPILER_POOL_H_
#define HOTJIT_JIT_COMPILER_POOL_H_

#include <functional>

#include "src/jit/protocol.h"

namespace hotjit {

// Runs `job` in a warm compiler process, or in a new one if none is free. Callers wait their turn
// once every usable core has a build. Throws CompileError if the process dies.
Reply RunCompiler(const Job& job, const std::function<void()>& check_interrupt);

}  // namespace hotjit

#endif  // HOTJIT_JIT_COMPILER_POOL_H_

#ifndef HOTJIT_JIT_CLIENT_COMPILER_POOL_H_
#define HOTJIT_JIT_CLIENT_COMPILER_POOL_H_

#include <functional>

#include "src/jit/client/progress.h"
#include "src/jit/client/protocol.h"

namespace hotjit {

// The most builds that can run at once: HOTJIT_JOBS, or else the usable cores.
size_t MostParallelBuilds();

// A signal handler or a logger may start a build while its thread is waiting for another. That one
// cannot go on meanwhile, so this gives up the thread's place in the pool and its build locks.
void YieldToNestedBuild();

struct TimedReply {
  Reply reply;
  double seconds = 0;  // without the wait for a turn
};

// Runs `job` in a warm compiler process, or in a new one if none is free. Callers wait their turn
// once the cores or the memory are taken. Throws CompileError if the process dies.
TimedReply RunCompiler(const Job& job, BuildProgress& progress,
                       const std::function<void()>& check_interrupt);

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_COMPILER_POOL_H_

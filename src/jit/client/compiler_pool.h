#ifndef HOTJIT_JIT_CLIENT_COMPILER_POOL_H_
#define HOTJIT_JIT_CLIENT_COMPILER_POOL_H_

#include <functional>

#include "src/jit/client/progress.h"
#include "src/jit/client/protocol.h"

namespace hotjit {

// The most builds that can run at once: HOTJIT_JOBS, or else the usable cores.
size_t MostParallelBuilds();

// A signal handler or a log handler may start a second build on a thread that is waiting for its
// first. The first cannot finish until the second has, so this gives up its place in the pool and
// its build lock, which the second might otherwise wait for.
void YieldToNestedBuild();

struct TimedReply {
  Reply reply;
  double seconds = 0;  // without the wait for a turn
};

// Runs `job` in a warm compiler process, or in a new one if none is free. Callers wait their turn
// once the cores or the memory are taken. The process may borrow places that nobody waits for, to
// compile device code on more threads, unless `may_borrow` says no. Throws CompileError if it dies.
TimedReply RunCompiler(const Job& job, BuildProgress& progress,
                       const std::function<void()>& check_interrupt,
                       const std::function<bool()>& may_borrow = {});

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_COMPILER_POOL_H_

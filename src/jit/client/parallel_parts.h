#ifndef HOTJIT_JIT_CLIENT_PARALLEL_PARTS_H_
#define HOTJIT_JIT_CLIENT_PARALLEL_PARTS_H_

#include <functional>

#include "src/jit/client/compiler_pool.h"

namespace hotjit {

// Builds the job's library. If several of its parts are not in the cache, each is first built by a
// job of its own, side by side as far as the pool allows. Throws as RunCompiler does.
TimedReply RunPartsAndLink(Job job, BuildProgress& progress,
                           const std::function<void()>& check_interrupt);

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_PARALLEL_PARTS_H_

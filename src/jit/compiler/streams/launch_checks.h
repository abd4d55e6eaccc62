#ifndef HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_CHECKS_H_
#define HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_CHECKS_H_

#include "src/jit/compiler/streams/call_graph.h"

namespace hotjit::compiler {

// Adds a check after each launch. A native module reports a failure to libhotjit, which raises it
// when the call ends, unless the source has read the error by then. A drop-in's module throws at
// once, but only for the errors that hotjit's choice of targets or compiler can cause. With lazy
// kernels, each call that may be given a kernel or a device variable first has its code compiled
// and registered.
void CheckLaunches(TranslationUnit& unit, const CallContext& context);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_CHECKS_H_

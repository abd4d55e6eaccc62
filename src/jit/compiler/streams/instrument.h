#ifndef HOTJIT_JIT_COMPILER_STREAMS_INSTRUMENT_H_
#define HOTJIT_JIT_COMPILER_STREAMS_INSTRUMENT_H_

#include "src/jit/compiler/streams/call_graph.h"

namespace hotjit::compiler {

// What the loader must know of how a module's host code uses the GPU.
struct StreamUse {
  bool reads_stream_table = false;  // its own code may ask for the caller's stream
  bool needs_fence = false;         // it may queue work on stream 0 that cannot be redirected
};
HOTJIT_FIELDS(StreamUse, reads_stream_table, needs_fence)

// Corrects the calls that Clang has written. It comes before the call graph is made.
void CorrectGpuCalls(Units& units);

// Changes the units' LLVM IR so that failed launches are reported, and stream 0 means the caller's
// stream.
StreamUse InstrumentGpuCalls(Units& units, const CallContext& context);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_INSTRUMENT_H_

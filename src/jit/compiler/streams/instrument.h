#ifndef HOTJIT_JIT_COMPILER_STREAMS_INSTRUMENT_H_
#define HOTJIT_JIT_COMPILER_STREAMS_INSTRUMENT_H_

#include <set>
#include <string>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// What the loader must know of how a module's host code uses the GPU.
struct StreamUse {
  bool reads_stream_table = false;  // its own code may ask for the caller's stream
  bool needs_fence = false;         // it may queue work on stream 0 that cannot be redirected
  std::set<std::string> launching;  // the symbols of the functions that can reach a launch
};

// Changes the units' LLVM IR so that failed launches are reported, and stream 0 means the caller's
// stream. It must see all units before any is optimised, which would remove functions that it
// follows from one to another.
StreamUse InstrumentGpuCalls(Units& units);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_INSTRUMENT_H_

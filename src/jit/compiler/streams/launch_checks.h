#ifndef HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_CHECKS_H_
#define HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_CHECKS_H_

#include <list>
#include <set>
#include <string>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// Makes a failed launch known. A native module tells the runtime, which raises when the call ends,
// unless the source has read the error by then. A drop-in throws at once, but only for what
// hotjit's own choices cause. Returns the names of the functions that can reach a launch.
std::set<std::string> CheckLaunches(Units& units);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_CHECKS_H_

#ifndef HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_CHECKS_H_
#define HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_CHECKS_H_

#include <list>
#include <set>
#include <string>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// Adds a check after each launch. A native module reports a failure to libhotjit, which raises it
// when the call ends, unless the source has read the error by then. A drop-in's module throws at
// once, but only for the errors that hotjit's choice of targets or compiler can cause. Returns the
// names of the functions that can reach a launch.
std::set<std::string> CheckLaunches(Units& units);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_CHECKS_H_

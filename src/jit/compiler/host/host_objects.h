// The stage "host object": from the units' LLVM IR to objects for the linker.
#ifndef HOTJIT_JIT_COMPILER_HOST_HOST_OBJECTS_H_
#define HOTJIT_JIT_COMPILER_HOST_HOST_OBJECTS_H_

#include <string>
#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// Optimises and compiles each unit. The support objects of their preludes follow. Throws
// BuildStopped after an error.
std::vector<std::string> EmitHostObjects(Units& units);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HOST_HOST_OBJECTS_H_

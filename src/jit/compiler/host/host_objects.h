// The stage "host object": from the units' LLVM IR to objects for the linker.
#ifndef HOTJIT_JIT_COMPILER_HOST_HOST_OBJECTS_H_
#define HOTJIT_JIT_COMPILER_HOST_HOST_OBJECTS_H_

#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/host/target_features.h"

namespace hotjit::compiler {

struct HostObjects {
  std::vector<std::string> objects;
  std::set<std::string> support_objects;  // of the units' preludes
  std::vector<VectorCall> vector_calls;
};
HOTJIT_FIELDS(HostObjects, objects, support_objects, vector_calls)

// Optimises and compiles each unit. Throws BuildStopped after an error.
HostObjects EmitHostObjects(Units& units);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HOST_HOST_OBJECTS_H_

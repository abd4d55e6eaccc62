#ifndef HOTJIT_JIT_COMPILER_HOST_CPU_FEATURES_H_
#define HOTJIT_JIT_COMPILER_HOST_CPU_FEATURES_H_

#include <string>
#include <vector>

#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// The instruction sets that the request's flags let the host's code use. Empty with no -m flag.
std::vector<std::string> ListCpuFeatures(const Session& session);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HOST_CPU_FEATURES_H_

#ifndef HOTJIT_JIT_COMPILER_LINK_LINK_ARGUMENTS_H_
#define HOTJIT_JIT_COMPILER_LINK_LINK_ARGUMENTS_H_

#include <string>
#include <vector>

#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// The arguments for Clang's driver that link the objects as the request asks. -fopenmp becomes
// `shared_open_mp`, or hotjit's own OpenMP runtime if that is empty.
std::vector<std::string> LinkArguments(Session& session,
                                       const std::vector<std::string>& object_paths,
                                       const std::vector<std::string>& shared_open_mp);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LINK_LINK_ARGUMENTS_H_

// The stage "link": from objects to the module's library.
#ifndef HOTJIT_JIT_COMPILER_LINK_LINKER_H_
#define HOTJIT_JIT_COMPILER_LINK_LINKER_H_

#include <string>
#include <vector>

#include "src/jit/compiler/link/link_inputs.h"
#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

struct LinkedLibrary {
  std::string bytes;
  LinkDependencies dependencies;
};

// Also leaves the library at the job's library_path(). Throws BuildStopped after an error, which it
// looks for in `units` if it is an undefined symbol.
LinkedLibrary LinkLibrary(Session& session, const std::vector<std::string>& objects,
                          const Units& units);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LINK_LINKER_H_

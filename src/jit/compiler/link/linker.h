// The stage "link": from objects to the module's library.
#ifndef HOTJIT_JIT_COMPILER_LINK_LINKER_H_
#define HOTJIT_JIT_COMPILER_LINK_LINKER_H_

#include <string>
#include <vector>

#include "src/jit/compiler/link/link_inputs.h"
#include "src/jit/compiler/link/undefined_symbols.h"

namespace hotjit::compiler {

struct LinkedLibrary {
  std::string bytes;
  LinkDependencies dependencies;
};

// The part of an object that those of `users` need. Throws BuildStopped after an error.
std::string KeepWhatIsUsed(Session& session, std::string_view object,
                           const std::vector<std::string>& users);

using FindUses = llvm::function_ref<void(UndefinedSymbols&)>;

// Also leaves the library at the job's library_path(). Throws BuildStopped after an error. It
// asks `find_uses` where undefined symbols are used.
LinkedLibrary LinkLibrary(Session& session, const std::vector<std::string>& objects,
                          FindUses find_uses);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LINK_LINKER_H_

#ifndef HOTJIT_JIT_COMPILER_PARTS_MODULE_PARTS_H_
#define HOTJIT_JIT_COMPILER_PARTS_MODULE_PARTS_H_

#include <optional>
#include <vector>

#include "cache/entry.h"
#include "src/jit/compiler/link/undefined_symbols.h"
#include "src/jit/compiler/parts/part_compiler.h"

namespace hotjit::compiler {

// The parts of the session's module, each from the cache or the compiler. The files that they read
// are added to the session's. All but FindMissing throw BuildStopped after an error.
class ModuleParts {
 public:
  ModuleParts(Session& session, PartCompiler& compiler);

  // Takes what the cache has, and returns the user's other parts, in a good order to build them in.
  std::vector<size_t> FindMissing();
  void Obtain(size_t index);
  // Obtains all, and builds again those whose guess at their surroundings was wrong.
  std::vector<const Part*> ObtainAll();

  // After a failed link, has the next ObtainAll leave out dormant code. False if there is none.
  bool LeaveOutDormantCode();

  // Parses again those that need the symbols.
  void FindUses(UndefinedSymbols& symbols);

 private:
  void Adopt(size_t index, const cache::Entry& entry);
  std::vector<const Part*> All() const;

  Session& session_;
  PartCompiler& compiler_;
  std::vector<PartPlan> plans_;
  std::vector<std::optional<Part>> parts_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_PARTS_MODULE_PARTS_H_

#ifndef HOTJIT_JIT_COMPILER_HEADERS_RECIPE_H_
#define HOTJIT_JIT_COMPILER_HEADERS_RECIPE_H_

#include <string>
#include <vector>

#include "src/jit/compiler/frontend/unit_source.h"

namespace hotjit::compiler {

// The files of include/hotjit/prelude that a unit starts with.
std::vector<std::string> PreludeHeaders(const Job& job, const Unit& unit);

bool HasLargePrelude(const Request& request);

// All that a prelude is made from. It holds as few of the source's flags as it can, so that many
// sources share one.
struct PreludeRecipe {
  // Leaves out the search folders and most macros. GetPrelude adds those that turn out to matter.
  PreludeRecipe(const Job& job, const UnitSource& source);

  std::string Text() const;
  std::string Name() const;  // for `hotjit cache ls`
  std::string Key() const;

  Job job;
  Language language;
  std::vector<std::string> headers;
  HostFlags flags;
};

// Whether a -D or -U flag changes one of the macros that a prelude has tested, which are sorted.
bool ChangesTestedMacro(const std::string& flag, const std::vector<std::string>& tested);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HEADERS_RECIPE_H_

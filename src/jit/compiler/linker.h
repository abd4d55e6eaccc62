#ifndef HOTJIT_JIT_COMPILER_LINKER_H_
#define HOTJIT_JIT_COMPILER_LINKER_H_

#include <string>
#include <vector>

#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

struct Link {
  bool succeeded = false;
  std::vector<std::string> undefined_symbols;
  std::vector<std::string> other_errors;

  std::string library;  // its bytes
  // Shared libraries that the module needs, besides the system's, ours and the GPU runtime.
  std::vector<std::string> extra_libraries;
  std::vector<NamedText> user_libraries;  // as in Description
  // Whether the user's flags brought in machine code that we did not compile.
  bool has_foreign_code = false;
};

// Returns whether it succeeded, and appends what it printed to `output`.
bool RunLld(Session& session, const std::vector<std::string>& command, std::string& output);

// Writes the library to the job's library_path().
Link LinkLibrary(Session& session, const std::vector<std::string>& objects);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LINKER_H_

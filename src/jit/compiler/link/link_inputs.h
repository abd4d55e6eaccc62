#ifndef HOTJIT_JIT_COMPILER_LINK_LINK_INPUTS_H_
#define HOTJIT_JIT_COMPILER_LINK_LINK_INPUTS_H_

#include <string>
#include <vector>

#include "src/jit/compiler/frontend/file_watch.h"
#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

struct LinkDependencies {
  // Shared libraries that the module needs, besides the system's, ours and the GPU runtime.
  std::vector<std::string> extra_libraries;
  std::vector<NamedText> user_libraries;  // as in Description
  // Whether the user's flags brought in machine code that hotjit did not compile.
  bool has_foreign_code = false;
};

// Records the files that a successful link read and looked for, and says what `library` depends on.
LinkDependencies RecordLinkInputs(Session& session, const FileWatch::Files& files,
                                  const std::string& library);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LINK_LINK_INPUTS_H_

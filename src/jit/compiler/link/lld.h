#ifndef HOTJIT_JIT_COMPILER_LINK_LLD_H_
#define HOTJIT_JIT_COMPILER_LINK_LLD_H_

#include <string>
#include <vector>

#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// Runs the linker in this process. Returns whether it succeeded, and appends what it printed to
// `output`.
bool RunLld(Session& session, const std::vector<std::string>& command, std::string& output);

struct LinkErrors {
  std::vector<std::string> undefined_symbols;  // mangled
  std::vector<std::string> others;
};

// Reads the output of a link that failed. There is at least one error in the result.
LinkErrors ReadLinkErrors(std::string_view output);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LINK_LLD_H_

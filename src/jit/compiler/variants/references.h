// Which of a unit's functions can reach which of the user's variables.
#ifndef HOTJIT_JIT_COMPILER_VARIANTS_REFERENCES_H_
#define HOTJIT_JIT_COMPILER_VARIANTS_REFERENCES_H_

#include <string>
#include <vector>

#include "src/jit/compiler/streams/call_graph.h"

namespace hotjit::compiler {

// One of the user's variables, the static variables of a device function, or what the runtime has
// been told about a kernel.
struct Variable {
  Node node = 0;  // stands for any use that may write it
  std::string description;
  bool is_setting = false;  // the last of those, which code that sets it for itself need not share
  uint64_t id = 0;          // as in UsedVariable

  // A kernel can only read a __constant__ variable.
  Node reading() const { return node + 1; }
};
HOTJIT_FIELDS(Variable, node, description, is_setting, id)

struct References {
  std::vector<Node> pairs;  // a function or a variable, and one that it refers to
  std::vector<Variable> variables;
};
HOTJIT_FIELDS(References, pairs, variables)

// For the host's code, from the unit's LLVM IR. For kernels, by the names in them, which errs
// towards more references.
References FindReferences(const TranslationUnit& unit);

// Those that a function's code or a variable's initial value names.
std::vector<const llvm::GlobalValue*> ReferencesOf(const llvm::GlobalValue& global);

// Null unless the user's files declare it.
const clang::ValueDecl* UsersDeclarationOf(const llvm::GlobalValue& global,
                                           const TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_VARIANTS_REFERENCES_H_

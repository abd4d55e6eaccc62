#ifndef HOTJIT_JIT_COMPILER_SLICE_QUALIFIED_NAMES_H_
#define HOTJIT_JIT_COMPILER_SLICE_QUALIFIED_NAMES_H_

#include <clang/AST/ASTContext.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/frontend/raw_tokens.h"

namespace hotjit::compiler {

// Guesses what the names in a slice's text refer to. No parse has seen all of that text, so this
// goes by tokens: `std::size` is the library's, and a bare `size` only after `using namespace std`.
// A wrong guess costs time: a header too many, or a failure that the fallback takes over.
class QualifiedNames {
 public:
  struct Meaning {
    std::vector<const clang::NamedDecl*> declarations;
    bool is_applied;  // as a function is
  };

  // For each identifier of the text.
  void Note(const std::vector<RawToken>& tokens, size_t index);
  // A name such as {"std", "min"}.
  void Add(std::vector<std::string> parts) { uses_[""].insert({std::move(parts), Role::kApplied}); }

  // What the names in the code and in the macros that it uses may be.
  std::vector<Meaning> Resolve(clang::ASTContext& context) const;

 private:
  enum class Role : uint8_t {
    kValue,
    kApplied,    // what follows it suits a type or a function
    kNamespace,  // it is opened, or gets another name
  };
  using Use = std::pair<std::vector<std::string>, Role>;

  std::set<Use> UsesOfCode() const;

  std::map<std::string, std::set<Use>> uses_;  // by the macro that holds them; "" is for code
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_QUALIFIED_NAMES_H_

// Reads preprocessor directives with Clang's lexer, in every branch and without expanding macros.
// A `#` in a comment or a string is not one. Each text must be followed by a NUL.
#ifndef HOTJIT_JIT_COMPILER_FRONTEND_DIRECTIVES_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_DIRECTIVES_H_

#include <llvm/ADT/StringRef.h>

#include <string>
#include <string_view>
#include <vector>

namespace hotjit::compiler {

struct Directive {
  size_t offset;  // of its `#`
  // The tokens after the `#`. A header's name is one token, with its quotes or angle brackets.
  std::vector<std::string> words;

  std::string_view name() const { return words.empty() ? "" : std::string_view(words[0]); }
};

std::vector<Directive> ScanDirectives(llvm::StringRef text);

// The words of the one directive whose name starts at `offset`.
std::vector<std::string> ReadDirectiveWords(llvm::StringRef text, size_t offset);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_DIRECTIVES_H_

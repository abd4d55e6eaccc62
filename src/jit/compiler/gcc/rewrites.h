// Changes to a source's text that say in Clang's words what g++ would have understood. Every line
// keeps its number. Each function returns nothing if the code is not in a form that it knows.
#ifndef HOTJIT_JIT_COMPILER_GCC_REWRITES_H_
#define HOTJIT_JIT_COMPILER_GCC_REWRITES_H_

#include <clang/AST/Decl.h>
#include <clang/Frontend/CompilerInstance.h>

#include <optional>
#include <string>

namespace hotjit::compiler {

struct Rewrite {
  clang::FileID file;
  size_t offset;
  size_t size;  // of what `text` replaces
  std::string text;

  bool operator==(const Rewrite&) const = default;
};

// Hides a structured binding behind a reference of the same name, for the OpenMP region that Clang
// is in the middle of.
std::optional<Rewrite> AliasBinding(const clang::CompilerInstance& compiler,
                                    const clang::NamedDecl& binding);

// For a #pragma among a macro's arguments. `location` is in its line.
std::optional<Rewrite> MakePragmaOperator(const clang::CompilerInstance& compiler,
                                          clang::SourceLocation location);

// For `int a[n] = {0};` with a variable `n`. `location` is in the declarator.
std::optional<Rewrite> ClearVariableArray(const clang::CompilerInstance& compiler,
                                          clang::SourceLocation location);

// g++ does not know `#pragma unroll`, and so ignores one with no loop or no constant. `location` is
// in its line, or in the next.
std::optional<Rewrite> DropUnrollHint(const clang::CompilerInstance& compiler,
                                      clang::SourceLocation location);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GCC_REWRITES_H_

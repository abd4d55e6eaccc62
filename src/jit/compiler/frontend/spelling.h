// Writes types and names as C++ that means the same thing at the end of the source.
#ifndef HOTJIT_JIT_COMPILER_FRONTEND_SPELLING_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_SPELLING_H_

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>

#include <string>
#include <string_view>

namespace hotjit::compiler {

std::string SpellType(clang::QualType type, const clang::ASTContext& context);
// "ops::scale<float, 4>"
std::string SpellName(const clang::NamedDecl& declaration);
// An expression for the address of a function or variable, which picks it among its overloads.
std::string SpellAddress(const clang::ValueDecl& declaration);

// A string literal, for #line.
std::string Quote(std::string_view text);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_SPELLING_H_

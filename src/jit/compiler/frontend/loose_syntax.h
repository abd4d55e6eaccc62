#ifndef HOTJIT_JIT_COMPILER_FRONTEND_LOOSE_SYNTAX_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_LOOSE_SYNTAX_H_

#include <string>

namespace hotjit::compiler {

// Mends two things that GPU sources contain because nvcc accepts them, and that Clang refuses:
// launches that a formatter has written as `k << <1, 1 >> >()`, and operands of `asm` with no comma
// between them. Every other byte keeps its place.
void TightenSyntax(std::string& text);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_LOOSE_SYNTAX_H_

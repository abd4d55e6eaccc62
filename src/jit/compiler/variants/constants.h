#ifndef HOTJIT_JIT_COMPILER_VARIANTS_CONSTANTS_H_
#define HOTJIT_JIT_COMPILER_VARIANTS_CONSTANTS_H_

#include <clang/AST/Decl.h>

namespace hotjit::compiler {

// Whether a second copy of the variable is sure to hold the same as the first, for ever. That is so
// for `const std::vector<int> sizes = {1, 2}`, and not for `const int seed = rand()`.
bool IsRepeatableConstant(const clang::VarDecl& variable);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_VARIANTS_CONSTANTS_H_

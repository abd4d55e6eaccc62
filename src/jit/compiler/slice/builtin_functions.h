// GCC's built-in functions that no stand-in defines, for a compiler that has none of them.
#ifndef HOTJIT_JIT_COMPILER_SLICE_BUILTIN_FUNCTIONS_H_
#define HOTJIT_JIT_COMPILER_SLICE_BUILTIN_FUNCTIONS_H_

#include <clang/AST/ASTContext.h>

#include <string>

#include "src/jit/compiler/slice/provisions.h"

namespace hotjit::compiler {

// For one that is another name of a C function that devices have, such as __builtin_sqrtf. Empty
// for any other name.
std::string DefineBuiltin(const std::string& name, clang::ASTContext& context,
                          const Provisions& provisions);

// For any that the standard headers call. Those that only host code calls are unavailable.
std::string DefineOrDeclareBuiltin(const std::string& name, clang::ASTContext& context,
                                   const Provisions& provisions);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_BUILTIN_FUNCTIONS_H_

// g++ evaluates <cmath> in constant expressions, and Clang does not. A source that needs it gets
// <hotjit/prelude/constant_math.h>.
#ifndef HOTJIT_JIT_COMPILER_GCC_CONSTANT_MATH_H_
#define HOTJIT_JIT_COMPILER_GCC_CONSTANT_MATH_H_

#include <llvm/ADT/StringRef.h>

namespace hotjit::compiler {

// Whether that header makes the C library's function of this name constexpr.
bool HasConstantVersion(llvm::StringRef name);

// Whether the text initialises a constexpr variable with such a call. This guess saves a parse that
// would fail.
bool SeemsToNeedConstantMath(llvm::StringRef text);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GCC_CONSTANT_MATH_H_

// nvcc accepts GCC's extensions and forgives some slips. NVRTC does neither.
#ifndef HOTJIT_JIT_COMPILER_SLICE_DIALECT_H_
#define HOTJIT_JIT_COMPILER_SLICE_DIALECT_H_

#include <clang/Lex/Preprocessor.h>

#include "src/jit/compiler/slice/editor.h"

namespace hotjit::compiler {

// What the rewritten text needs.
struct DialectNeeds {
  bool cpp20 = false;   // for designated initialisers and [[no_unique_address]]
  bool throws = false;  // it calls the function that stands for a throw
};

// Writes the common ones in standard C++. It touches only text that NVRTC would refuse, and leaves
// what it is not sure of to the fallback.
void RewriteDialect(Editor& editor, clang::Preprocessor& preprocessor, DialectNeeds& needs);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_DIALECT_H_

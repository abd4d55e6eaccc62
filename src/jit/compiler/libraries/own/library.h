#ifndef HOTJIT_JIT_COMPILER_LIBRARIES_OWN_LIBRARY_H_
#define HOTJIT_JIT_COMPILER_LIBRARIES_OWN_LIBRARY_H_

#include "src/jit/compiler/libraries/library.h"

namespace hotjit::compiler {

// hotjit's own headers, of which kernels may use hotjit::Accessor.
const Library& OwnLibrary();

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LIBRARIES_OWN_LIBRARY_H_

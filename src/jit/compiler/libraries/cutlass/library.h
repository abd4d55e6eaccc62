// CUTLASS and CuTe keep most of their own host code from NVRTC, and use cuda::std there in place of
// std. So what Clang saw of them says little about what NVRTC will see, and they are hardly sliced.
#ifndef HOTJIT_JIT_COMPILER_LIBRARIES_CUTLASS_LIBRARY_H_
#define HOTJIT_JIT_COMPILER_LIBRARIES_CUTLASS_LIBRARY_H_

#include "src/jit/compiler/libraries/library.h"

namespace hotjit::compiler {

const Library& CutlassLibrary();

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LIBRARIES_CUTLASS_LIBRARY_H_

#ifndef HOTJIT_JIT_COMPILER_LIBRARIES_TVM_FFI_LIBRARY_H_
#define HOTJIT_JIT_COMPILER_LIBRARIES_TVM_FFI_LIBRARY_H_

#include "src/jit/compiler/libraries/library.h"

namespace hotjit::compiler {

const Library& TvmFfiLibrary();

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LIBRARIES_TVM_FFI_LIBRARY_H_

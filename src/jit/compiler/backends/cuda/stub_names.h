#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_STUB_NAMES_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_STUB_NAMES_H_

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// nvcc gives a kernel's host stub the kernel's own symbol, and Clang gives it another. So under
// nvcc a C++ file can declare the kernel as a plain function, and pass that to cudaLaunchKernel.
// This adds nvcc's symbols. A stand-in's stubs get only those, since they may meet nvcc's objects.
void NameStubsAsNvcc(TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_STUB_NAMES_H_

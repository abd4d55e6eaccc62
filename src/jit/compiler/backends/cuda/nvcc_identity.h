#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVCC_IDENTITY_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVCC_IDENTITY_H_

#include <clang/Lex/Preprocessor.h>

#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

// In the user's files, hides __clang__ and __CUDA__ and defines __NVCC__, so that both halves take
// the branches that nvcc takes. System and toolkit headers still learn which compiler reads them.
void PoseAsNvcc(clang::Preprocessor& preprocessor, const Origins& origins);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_NVCC_IDENTITY_H_

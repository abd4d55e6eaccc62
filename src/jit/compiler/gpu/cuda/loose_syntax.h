#ifndef HOTJIT_JIT_COMPILER_GPU_CUDA_LOOSE_SYNTAX_H_
#define HOTJIT_JIT_COMPILER_GPU_CUDA_LOOSE_SYNTAX_H_

#include <string>

namespace hotjit::compiler {

// Mends what nvcc accepts and Clang does not, and moves nothing else: launches that a formatter has
// written as `k << <1, 1 >> >()`, and operands of `asm` with no comma between them.
void TightenSyntax(std::string& text);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_CUDA_LOOSE_SYNTAX_H_

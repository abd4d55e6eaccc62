#ifndef HOTJIT_JIT_COMPILER_GPU_CUDA_CHEVRONS_H_
#define HOTJIT_JIT_COMPILER_GPU_CUDA_CHEVRONS_H_

#include <string>

namespace hotjit::compiler {

// Formatters write launches as `k << <1, 1 >> >()`, which nvcc accepts and Clang does not. This
// closes the gaps, and moves nothing else.
void JoinChevrons(std::string& text);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_CUDA_CHEVRONS_H_

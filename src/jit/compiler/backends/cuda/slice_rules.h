// Which of the CUDA toolkit's headers NVRTC can read, and what it needs for that.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_SLICE_RULES_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_SLICE_RULES_H_

#include "src/jit/compiler/slice/slice_rules.h"

namespace hotjit::compiler {

const SliceRules& NvrtcSliceRules();

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_SLICE_RULES_H_

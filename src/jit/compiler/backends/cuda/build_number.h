#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_BUILD_NUMBER_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_BUILD_NUMBER_H_

#include <string>

#include "src/jit/request/toolkits/toolchain.h"

namespace hotjit::compiler {

// The last part of NVRTC's version, "88" for 13.0.88. "0" if its library does not say.
std::string BuildNumberOf(const GpuToolkit& toolkit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_BUILD_NUMBER_H_

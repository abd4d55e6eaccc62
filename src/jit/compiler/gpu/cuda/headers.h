// Which of the CUDA toolkit's headers NVRTC can read, and what it needs for that.
#ifndef HOTJIT_JIT_COMPILER_GPU_CUDA_HEADERS_H_
#define HOTJIT_JIT_COMPILER_GPU_CUDA_HEADERS_H_

#include <string>
#include <vector>

#include "src/jit/compiler/gpu/backend.h"

namespace hotjit::compiler {

// These are the GpuBackend's functions of like names.
HeaderUse UseOfCudaHeader(const Header& header);
std::string PublicCudaHeaderFor(const Header& header);
std::string BeginCudaSlice(const TranslationUnit& unit, bool includes_toolkit,
                           std::vector<NamedText>& headers);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_CUDA_HEADERS_H_

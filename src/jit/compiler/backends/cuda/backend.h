#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_BACKEND_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_BACKEND_H_

#include "src/jit/compiler/backends/backend.h"

namespace hotjit::compiler {

const GpuBackend& CudaBackend();

// Its parts, each in a file of its own.
const GpuLanguage& CudaLanguage();
const VendorCompiler& Nvrtc();
const ClangCompiler& ClangForCuda();
const DeviceContainer& CudaContainer();
const DeviceLinker& CudaLinker();
const LateLoading& LateLoadingForCuda();

// The "compute_" architecture that the source is compiled for, to give code for `target`.
std::string VirtualArchFor(const Request& request, const std::string& target);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_BACKEND_H_

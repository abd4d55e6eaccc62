#include "src/jit/compiler/backends/backend.h"

#include <array>

#include "src/jit/compiler/backends/cuda/backend.h"
#include "src/jit/compiler/backends/hip/backend.h"

namespace hotjit::compiler {

const GpuBackend& BackendOf(const Job& job) {
  return job.request.backend == Backend::kHip ? HipBackend() : CudaBackend();
}

llvm::ArrayRef<const GpuBackend*> AllBackends() {
  static const std::array kBackends = {&CudaBackend(), &HipBackend()};
  return kBackends;
}

}  // namespace hotjit::compiler

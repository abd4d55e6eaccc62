#include "src/jit/compiler/backends/backend.h"

#include <array>

#include "src/jit/compiler/backends/cuda/backend.h"
#include "src/jit/compiler/backends/hip/backend.h"

namespace hotjit::compiler {

const GpuBackend& BackendOf(const Job& job) {
  switch (job.request.backend) {
    case Backend::kHip:
      return HipBackend();
    case Backend::kCuda:
    case Backend::kNone:
      break;
  }
  return CudaBackend();
}

llvm::ArrayRef<const GpuBackend*> AllBackends() {
  static const std::array kBackends = {&CudaBackend(), &HipBackend()};
  return kBackends;
}

}  // namespace hotjit::compiler

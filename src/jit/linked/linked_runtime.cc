#include "src/jit/linked/linked_runtime.h"

#include "src/runtime/gpu/vendors.h"

// Weak, because a module is linked against only one vendor's runtime.
// NOLINTBEGIN(readability-identifier-naming)
#define HOTJIT_DECLARE(name, ...)            \
  [[gnu::weak]] int cuda##name(__VA_ARGS__); \
  [[gnu::weak]] int hip##name(__VA_ARGS__);
extern "C" {
HOTJIT_FOR_EACH_GPU_FUNCTION(HOTJIT_DECLARE)
[[gnu::weak]] const char* cudaGetErrorString(int status);
[[gnu::weak]] const char* hipGetErrorString(int status);
}
// NOLINTEND(readability-identifier-naming)

namespace hotjit {
namespace {

// Constant initialisation, because a module's static constructors may already launch.
#define HOTJIT_FROM_CUDA(name, ...) {cuda##name},
#define HOTJIT_FROM_HIP(name, ...) {hip##name},
constinit const GpuApi kCudaApi = {kCudaVendor, cudaGetErrorString,
                                   HOTJIT_FOR_EACH_GPU_FUNCTION(HOTJIT_FROM_CUDA)};
constinit const GpuApi kHipApi = {kHipVendor, hipGetErrorString,
                                  HOTJIT_FOR_EACH_GPU_FUNCTION(HOTJIT_FROM_HIP)};

}  // namespace

[[gnu::weak]] const GpuApi& LinkedApi(bool is_hip) { return is_hip ? kHipApi : kCudaApi; }

}  // namespace hotjit

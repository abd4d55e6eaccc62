// The launch checks of a drop-in's module. torch or TVM FFI calls its functions, so there is no
// Call to raise a failure afterwards. A launch that fails because of hotjit's choice of targets or
// toolkit therefore throws at once. Other failures are left to the source, as under the original
// loaders.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <stdexcept>

#include "src/jit/linked/linked_runtime.h"
#include "src/runtime/gpu/cuda.h"
#include "src/runtime/gpu/failures.h"

namespace hotjit {
namespace {

constexpr std::array kErrorsOfOurChoices = {
    kErrorInsufficientDriver,
    36,   // the driver is too old for one call
    98,   // HIP's word for a kernel that has no code for the GPU
    200,  // the driver cannot load the image
    kErrorNoKernelImage,
    218,  // the driver cannot compile the PTX
    221,  // the driver has no PTX compiler
    cuda_runtime::kErrorUnsupportedPtx,
    223,  // compiling PTX is turned off
};

// `can_throw` is false where an exception would end the process: under a C caller, on a thread of
// the module's own, or in a noexcept function.
void Report(const char* kernel, const std::string& problem, bool can_throw) {
  const std::string message = DescribeFailedLaunch(kernel, problem);
  if (can_throw) throw std::runtime_error(message);
  static std::atomic<bool> has_printed = false;
  if (!has_printed.exchange(true)) std::fprintf(stderr, "hotjit: error: %s\n", message.c_str());
}

}  // namespace

// After a launch. `targets` are the module's, separated by spaces.
extern "C" [[gnu::weak]] void HotjitCheckLaunch(int status, const char* kernel, const char* targets,
                                                int is_hip, int can_throw) {
  if (status == 0 || std::ranges::count(kErrorsOfOurChoices, status) == 0) return;
  const GpuApi& api = LinkedApi(is_hip != 0);
  if (can_throw != 0) api.GetLastError();
  // With no exception, the source goes on and may read the last error, which a query must not
  // clear.
  const bool may_query = can_throw != 0 || !api.vendor.success_clears_error;
  const std::optional<int> device = may_query && status == kErrorNoKernelImage
                                        ? std::optional(CurrentDevice(api).value_or(0))
                                        : std::nullopt;
  Report(kernel, DescribeLaunchStatus(api, status, targets, device), can_throw != 0);
}

// Before a launch, since HIP may end the process if it finds no code. `checked` has a bit for each
// GPU that has passed.
extern "C" [[gnu::weak]] void HotjitCheckHipTargets(const char* kernel, const char* targets,
                                                    std::atomic<uint64_t>* checked, int can_throw) {
  const GpuApi& api = LinkedApi(/*is_hip=*/true);
  const std::optional<int> device = CurrentDevice(api);
  if (!device) return;
  if (const std::optional<std::string> problem = FindMissingCode(api, targets, *device, *checked))
    Report(kernel, *problem, can_throw != 0);
}

}  // namespace hotjit

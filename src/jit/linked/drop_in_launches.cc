// A drop-in's functions are called by torch or TVM FFI and not by hotjit, so a launch that fails
// because of what hotjit chose must throw by itself. Other failures are the source's to check.
//
// The hooks are weak, so that a program can link the objects of several modules.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <stdexcept>

#include "src/runtime/launch_advice.h"

// A module has the functions of only one vendor.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] int cudaDeviceGetAttribute(int* value, int attribute, int device);
[[gnu::weak]] int cudaGetDevice(int* device);
[[gnu::weak]] const char* cudaGetErrorString(int status);
[[gnu::weak]] int cudaGetLastError();
[[gnu::weak]] int hipGetDevice(int* device);
[[gnu::weak]] int hipGetDeviceProperties(void* properties, int device);
[[gnu::weak]] const char* hipGetErrorString(int status);
[[gnu::weak]] int hipGetLastError();
}
// NOLINTEND(readability-identifier-naming)

namespace hotjit {
namespace {

// A driver too old for the runtime or for one of its calls; no code for the GPU, in the words of
// either vendor; an image or PTX that the driver cannot load, or has no compiler for.
constexpr std::array kErrorsOfOurChoices = {
    kErrorInsufficientDriver, 36, 98, 200, kErrorNoKernelImage, 218, 221,
    kErrorUnsupportedPtx,     223};

std::string DescribeGpu(bool is_hip, const char* targets) {
  int device = 0;
  (is_hip ? hipGetDevice : cudaGetDevice)(&device);
  return DescribeMismatch(targets, (is_hip ? "rocm:" : "cuda:") + std::to_string(device),
                          is_hip ? ArchOfHipDevice(hipGetDeviceProperties, device)
                                 : ArchOfCudaDevice(cudaDeviceGetAttribute, device));
}

// An exception would end the process under a C caller, on a thread, or in a noexcept function.
void Report(const char* kernel, const std::string& problem, bool can_throw) {
  const std::string message =
      std::string("a launch") + (*kernel == '\0' ? "" : " of ") + kernel + " failed: " + problem;
  if (can_throw) throw std::runtime_error(message);
  static std::atomic<bool> has_printed = false;
  if (!has_printed.exchange(true)) std::fprintf(stderr, "hotjit: error: %s\n", message.c_str());
}

}  // namespace

// After a launch. `targets` are the module's, separated by spaces.
extern "C" [[gnu::weak]] void HotjitCheckLaunch(int status, const char* kernel, const char* targets,
                                                int is_hip, int can_throw) {
  if (status == 0 || std::ranges::count(kErrorsOfOurChoices, status) == 0) return;
  std::string problem = (is_hip != 0 ? hipGetErrorString : cudaGetErrorString)(status);
  problem += " (error " + std::to_string(status) + ")";
  if (can_throw != 0) (is_hip != 0 ? hipGetLastError : cudaGetLastError)();
  // Asking about the GPU would clear HIP's last error, which a source that goes on may still read.
  if (status == kErrorNoKernelImage && (can_throw != 0 || is_hip == 0))
    problem += ". " + DescribeGpu(is_hip != 0, targets);
  Report(kernel, problem + (is_hip != 0 ? "" : AdviseOnDriver(status)), can_throw != 0);
}

// Before a launch, since HIP may end the process if it finds no code. `checked` has a bit for each
// GPU.
extern "C" [[gnu::weak]] void HotjitCheckHipTargets(const char* kernel, const char* targets,
                                                    std::atomic<uint64_t>* checked, int can_throw) {
  int device = 0;
  if (hipGetDevice(&device) != 0) return;
  const uint64_t bit = device < 64 ? uint64_t{1} << device : 0;
  if ((checked->load(std::memory_order_relaxed) & bit) != 0) return;
  if (AnyRunsOnAmdGpu(targets, ArchOfHipDevice(hipGetDeviceProperties, device))) {
    *checked |= bit;
  } else {
    Report(kernel, "there is no code for this GPU. " + DescribeGpu(true, targets), can_throw != 0);
  }
}

}  // namespace hotjit

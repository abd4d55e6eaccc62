// What to tell the user when the GPU runtime fails. `targets` are a module's, separated by spaces.
#ifndef HOTJIT_RUNTIME_GPU_FAILURES_H_
#define HOTJIT_RUNTIME_GPU_FAILURES_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "src/runtime/gpu/api.h"

namespace hotjit {

inline constexpr const char* kCannotOrderStreams = "cannot order one stream after another: ";

// The runtime's own words, the number, and the vendor's advice.
inline std::string DescribeStatus(const GpuApi& api, int status) {
  const char* text =
      api.get_error_string == nullptr ? "unknown error" : api.get_error_string(status);
  return text + (" (error " + std::to_string(status) + ")") +
         (api.vendor.advise == nullptr ? "" : api.vendor.advise(status));
}

inline std::string DescribeMismatch(const GpuApi& api, const std::string& targets, int device) {
  const std::string arch = api.vendor.arch_of(api, device);
  return "The module was built for " + targets + ", and " + api.vendor.device_name + ":" +
         std::to_string(device) + " is " + (arch.empty() ? "another kind of GPU" : arch);
}

// If the launch failed for lack of code, and `device` is given, this also says what GPU that is.
inline std::string DescribeLaunchStatus(const GpuApi& api, int status, const std::string& targets,
                                        std::optional<int> device) {
  const std::string message = DescribeStatus(api, status);
  return status == kErrorNoKernelImage && device
             ? message + ". " + DescribeMismatch(api, targets, *device)
             : message;
}

// `kernel` is null or empty if its name is unknown.
inline std::string DescribeFailedLaunch(const char* kernel, const std::string& problem) {
  const bool is_named = kernel != nullptr && *kernel != '\0';
  return "a launch" + (is_named ? std::string(" of ") + kernel : "") + " failed: " + problem;
}

// Says so if none of `targets` runs on `device`, for a vendor that needs the check before a launch.
// `checked` belongs to the module, and has a bit for each device that has passed.
inline std::optional<std::string> FindMissingCode(const GpuApi& api, const char* targets,
                                                  int device, std::atomic<uint64_t>& checked) {
  if (api.vendor.has_code_for == nullptr) return std::nullopt;
  const uint64_t bit = device < 64 ? uint64_t{1} << device : 0;
  if ((checked.load(std::memory_order_relaxed) & bit) != 0) return std::nullopt;
  if (!api.vendor.has_code_for(targets, api.vendor.arch_of(api, device)))
    return "there is no code for this GPU. " + DescribeMismatch(api, targets, device);
  checked |= bit;
  return std::nullopt;
}

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_GPU_FAILURES_H_

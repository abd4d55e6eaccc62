// What is particular to AMD's runtime.
#ifndef HOTJIT_RUNTIME_GPU_HIP_H_
#define HOTJIT_RUNTIME_GPU_HIP_H_

#include <dlfcn.h>

#include <array>
#include <ranges>
#include <string>
#include <string_view>

#include "src/runtime/gpu/api.h"

namespace hotjit {

namespace hip_runtime {

inline constexpr const char* kRelease5 = "libamdhip64.so.5";
inline constexpr std::array kSonames = {"libamdhip64.so.8", "libamdhip64.so.7", "libamdhip64.so.6",
                                        kRelease5};
// torch for ROCm carries a copy of the runtime, under this name with no version.
inline constexpr const char* kTorchsFile = "libamdhip64.so";

// The place of the target in hipDeviceProp_t differs between releases, so this searches for it. It
// skips the product's name, which comes first and may hold "gfx" too.
inline std::string ArchOf(const GpuApi& api, int device) {
  constexpr size_t kNameSize = 256;
  std::string properties(16 << 10, '\0');
  if (api.GetDeviceProperties(properties.data(), device) != 0) return "";
  const size_t start = properties.find("gfx", kNameSize);
  return start == std::string::npos ? "" : properties.c_str() + start;
}

// HIP took over CUDA's numbers in release 6.
inline int DeviceMemoryType(const GpuApi& api) {
  void* release_5 = dlopen(kRelease5, RTLD_LAZY | RTLD_NOLOAD);
  if (release_5 == nullptr) return 2;
  const bool is_release_5 = dlsym(release_5, "hipPointerGetAttributes") ==
                            reinterpret_cast<void*>(api.PointerGetAttributes.address);
  dlclose(release_5);
  return is_release_5 ? 1 : 2;
}

// A target that leaves a feature out, as "gfx90a" does xnack, runs with it on or off.
inline bool HasCodeFor(std::string_view targets, const std::string& arch) {
  if (arch.empty() || targets.empty() || targets.find("generic") != std::string_view::npos)
    return true;
  for (const auto target : std::views::split(targets, ' ')) {
    bool runs = true;
    for (const auto part : std::views::split(target, ':')) {
      const std::string wanted = ":" + std::string(part.begin(), part.end()) + ":";
      runs = runs && (":" + arch + ":").find(wanted) != std::string::npos;
    }
    if (runs) return true;
  }
  return false;
}

}  // namespace hip_runtime

inline constexpr GpuVendor kHipVendor = {
    .name = "ROCm",
    .device_name = "rocm",
    .function_prefix = "hip",
    .device_type = kDLROCM,
    .pinned_memory_type = kDLROCMHost,
    .alias_type = kDLCUDA,  // torch for ROCm calls its GPUs "cuda"
    .library_stem = "libamdhip64",
    .sonames = hip_runtime::kSonames,
    .torchs_file = hip_runtime::kTorchsFile,
    .success_clears_error = true,  // before release 7
    .arch_of = hip_runtime::ArchOf,
    .device_memory_type = hip_runtime::DeviceMemoryType,
    .advise = nullptr,
    .device_of_driver = nullptr,
    .has_code_for = hip_runtime::HasCodeFor,  // HIP may end the process if it finds no code
    .allow_shared_memory = nullptr,
    .launch_clusters = nullptr,
};

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_GPU_HIP_H_

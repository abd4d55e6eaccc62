// What is particular to NVIDIA's runtime and driver. The numbers are from driver_types.h.
#ifndef HOTJIT_RUNTIME_GPU_CUDA_H_
#define HOTJIT_RUNTIME_GPU_CUDA_H_

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "src/runtime/gpu/api.h"

namespace hotjit {

namespace cuda_runtime {

inline constexpr int kErrorUnsupportedPtx = 222;
inline constexpr const char* kDriver = "libcuda.so.1";
inline constexpr std::array kSonames = {"libcudart.so.13", "libcudart.so.12"};

// 12040 for a driver that runs CUDA 12.4, and 0 without one. It does not start the driver.
inline int DriverVersion() {
  void* driver = dlopen(kDriver, RTLD_LAZY);
  void* ask = driver == nullptr ? nullptr : dlsym(driver, "cuDriverGetVersion");
  int version = 0;
  return ask != nullptr && reinterpret_cast<int (*)(int*)>(ask)(&version) == 0 ? version : 0;
}

// CuPy and JAX link the runtime statically, so only the driver can tell us their device.
inline std::optional<int> DeviceOfDriver() {
  void* driver = dlopen(kDriver, RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return std::nullopt;
  const auto get = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuCtxGetDevice"));
  int device = 0;
  const bool known = get != nullptr && get(&device) == 0;
  dlclose(driver);
  return known ? std::optional(device) : std::nullopt;
}

inline std::string Advise(int status) {
  if (status != kErrorInsufficientDriver && status != kErrorUnsupportedPtx) return "";
  const int version = DriverVersion();
  if (version == 0) return ". No NVIDIA driver was found; `hotjit doctor` says more";
  const std::string major = std::to_string(version / 1000);
  const std::string release = major + "." + std::to_string(version % 1000 / 10);
  const std::string fact =
      ". The driver is for CUDA " + release + ", and a newer toolkit built the module. ";
  if (status == kErrorUnsupportedPtx) {
    return fact +
           "Name this GPU among the targets, so that it needs no PTX, or set HOTJIT_CUDA_HOME to "
           "CUDA " +
           release + " or older, or upgrade the driver";
  }
  if (version < 12000) return fact + "hotjit needs a driver for CUDA 12 or later";
  return fact + "Run `pip install 'hotjit[cu" + major + "]'`, or upgrade the driver";
}

inline std::string ArchOf(const GpuApi& api, int device) {
  constexpr int kComputeMajor = 75;
  constexpr int kComputeMinor = 76;
  int major = 0;
  int minor = 0;
  if (api.DeviceGetAttribute(&major, kComputeMajor, device) != 0 ||
      api.DeviceGetAttribute(&minor, kComputeMinor, device) != 0) {
    return "";
  }
  return "sm_" + std::to_string(major * 10 + minor);
}

inline int DeviceMemoryType(const GpuApi& /*api*/) { return 2; }

// A kernel's limit starts at 48 KiB less its static shared memory. This only ever raises it, since
// the module's own code may have set a higher one.
inline int AllowSharedMemory(const GpuApi& api, const void* kernel, size_t bytes) {
  constexpr int kAttributeMaxDynamicSharedMemory = 8;
  if (bytes > INT_MAX) return kErrorInvalidValue;
  // The front of cudaFuncAttributes, with room for what any release puts after it.
  struct {
    std::array<char, 44> leading{};
    int max_dynamic_shared_bytes = 48 << 10;
    std::array<int64_t, 64> trailing{};
  } attributes;
  api.FuncGetAttributes(&attributes, kernel);
  if (std::cmp_less_equal(bytes, attributes.max_dynamic_shared_bytes)) return 0;
  return api.FuncSetAttribute(kernel, kAttributeMaxDynamicSharedMemory, static_cast<int>(bytes));
}

inline int LaunchClusters(const GpuApi& api, const void* kernel, const LaunchConfig& config,
                          void** arguments, void* stream) {
  constexpr uint32_t kCooperative = 2;
  constexpr uint32_t kClusterDimension = 4;
  constexpr int kAttributeAllowsLargeClusters = 14;
  constexpr uint64_t kLargestPortableCluster = 8;
  // cudaLaunchAttribute and cudaLaunchConfig_t.
  struct Attribute {
    uint32_t id;
    alignas(8) std::array<uint32_t, 16> value;
  };
  struct Configuration {
    Dim3 grid;
    Dim3 block;
    size_t shared_bytes;
    void* stream;
    const Attribute* attributes;
    uint32_t count;
  };
  const Dim3 cluster = *config.cluster;
  if (uint64_t{cluster.x} * cluster.y * cluster.z > kLargestPortableCluster) {
    if (const int status = api.FuncSetAttribute(kernel, kAttributeAllowsLargeClusters, 1))
      return status;
  }
  const std::array attributes = {Attribute{kClusterDimension, {cluster.x, cluster.y, cluster.z}},
                                 Attribute{kCooperative, {1}}};
  const Configuration configuration = {config.grid,         config.block,
                                       config.shared_bytes, stream,
                                       attributes.data(),   config.cooperative ? 2U : 1U};
  return api.LaunchKernelExC(&configuration, kernel, arguments);
}

}  // namespace cuda_runtime

inline constexpr GpuVendor kCudaVendor = {
    .name = "CUDA",
    .device_name = "cuda",
    .function_prefix = "cuda",
    .device_type = kDLCUDA,
    .pinned_memory_type = kDLCUDAHost,
    .alias_type = std::nullopt,
    .library_stem = "libcudart",
    .sonames = cuda_runtime::kSonames,
    .torchs_file = nullptr,
    .success_clears_error = false,
    .arch_of = cuda_runtime::ArchOf,
    .device_memory_type = cuda_runtime::DeviceMemoryType,
    .advise = cuda_runtime::Advise,
    .device_of_driver = cuda_runtime::DeviceOfDriver,
    .has_code_for = nullptr,
    .allow_shared_memory = cuda_runtime::AllowSharedMemory,
    .launch_clusters = cuda_runtime::LaunchClusters,
};

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_GPU_CUDA_H_

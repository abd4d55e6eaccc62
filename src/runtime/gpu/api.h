// The one interface to CUDA's and HIP's runtimes: GpuApi has the functions that they share, and
// GpuVendor has all that differs.
//
// This folder is also compiled into the drop-ins' modules, which may load without libhotjit. So it
// holds only headers, and reports a failure as the vendor's status (0 for success), not as an
// Error.
#ifndef HOTJIT_RUNTIME_GPU_API_H_
#define HOTJIT_RUNTIME_GPU_API_H_

#include <dlpack/dlpack.h>
#include <hotjit/call.h>

#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hotjit {

// Statuses that both vendors give the same number.
inline constexpr int kErrorInvalidValue = 1;
inline constexpr int kErrorInsufficientDriver = 35;
inline constexpr int kErrorNoKernelImage = 209;
inline constexpr int kErrorNotSupported = 801;

// Each function that returns a status: its name without "cuda" or "hip", and its parameters.
#define HOTJIT_FOR_EACH_GPU_FUNCTION(X)                                                      \
  X(DeviceGetAttribute, int*, int, int)                                                      \
  X(EventCreateWithFlags, void**, unsigned)                                                  \
  X(EventDestroy, void*)                                                                     \
  X(EventElapsedTime, float*, void*, void*)                                                  \
  X(EventRecord, void*, void*)                                                               \
  X(Free, void*)                                                                             \
  X(FuncGetAttributes, void*, const void*)                                                   \
  X(FuncSetAttribute, const void*, int, int)                                                 \
  X(GetDevice, int*)                                                                         \
  X(GetDeviceCount, int*)                                                                    \
  X(GetDeviceProperties, void*, int)                                                         \
  X(GetLastError)                                                                            \
  X(LaunchCooperativeKernel, const void*, hotjit::Dim3, hotjit::Dim3, void**, size_t, void*) \
  X(LaunchKernel, const void*, hotjit::Dim3, hotjit::Dim3, void**, size_t, void*)            \
  X(LaunchKernelExC, const void*, const void*, void**)                                       \
  X(Malloc, void**, size_t)                                                                  \
  X(MemcpyAsync, void*, const void*, size_t, int, void*)                                     \
  X(MemsetAsync, void*, int, size_t, void*)                                                  \
  X(PointerGetAttributes, void*, const void*)                                                \
  X(SetDevice, int)                                                                          \
  X(StreamIsCapturing, void*, int*)                                                          \
  X(StreamSynchronize, void*)                                                                \
  X(StreamWaitEvent, void*, void*, unsigned)

// A function that the runtime may lack.
template <class... Parameters>
struct GpuFunction {
  int operator()(Parameters... arguments) const {
    return address == nullptr ? kErrorNotSupported : address(arguments...);
  }
  int (*address)(Parameters...);
};

struct GpuApi;

// cuda.h and hip.h each fill one in. A function that may be null says what that means.
struct GpuVendor {
  const char* name;             // for messages: "CUDA"
  const char* device_name;      // as in "cuda:0"
  const char* function_prefix;  // as in "cudaMalloc"
  DLDeviceType device_type;
  DLDeviceType pinned_memory_type;
  // Programs may also call its GPUs by this type, so the stream table has an entry under both.
  std::optional<DLDeviceType> alias_type;

  const char* library_stem;              // how the runtime's soname starts
  std::span<const char* const> sonames;  // the newest first
  const char* torchs_file;               // null unless torch carries a copy under another name

  // Whether a call that succeeds may clear the runtime's last error.
  bool success_clears_error;

  // "sm_90" or "gfx942:sramecc+:xnack-"; empty if unknown.
  std::string (*arch_of)(const GpuApi& api, int device);
  // The memory type that PointerGetAttributes gives to device memory.
  int (*device_memory_type)(const GpuApi& api);
  // Sentences to append to the runtime's own message for `status`, or "". Null if there are none.
  std::string (*advise)(int status);
  // This thread's device, asked of a driver that is already loaded. Null if only the runtime knows.
  std::optional<int> (*device_of_driver)();
  // Whether one of `targets`, separated by spaces, runs on `arch`. Null if a launch without code
  // fails cleanly, so that nothing need be checked beforehand.
  bool (*has_code_for)(std::string_view targets, const std::string& arch);
  // Lets `kernel` have that much dynamic shared memory. Null if a kernel need not ask.
  int (*allow_shared_memory)(const GpuApi& api, const void* kernel, size_t bytes);
  // For a configuration with a cluster. Null if its GPUs have none.
  int (*launch_clusters)(const GpuApi& api, const void* kernel, const LaunchConfig& config,
                         void** arguments, void* stream);
};

// libhotjit fills it in with dlsym, and a drop-in's module leaves that to the linker.
struct GpuApi {
  const GpuVendor& vendor;
  const char* (*get_error_string)(int status);  // may be null
#define HOTJIT_DECLARE(name, ...) GpuFunction<__VA_ARGS__> name;
  HOTJIT_FOR_EACH_GPU_FUNCTION(HOTJIT_DECLARE)
#undef HOTJIT_DECLARE
  // What vendor.device_memory_type said, or 0 before it has been asked.
  mutable std::atomic<int> known_device_memory_type = 0;
};

// Nothing, if there is no GPU or no driver.
inline std::optional<int> CurrentDevice(const GpuApi& api) {
  int device = 0;
  return api.GetDevice(&device) == 0 ? std::optional(device) : std::nullopt;
}

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_GPU_API_H_

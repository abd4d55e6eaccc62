#include "src/runtime/gpu_runtime.h"

#include <dlfcn.h>
#include <hotjit/error.h>
#include <hotjit/stream.h>

#include <array>
#include <climits>

#include "src/runtime/launch_advice.h"
#include "src/support/process_mutex.h"
#include "src/runtime/shared_object.h"

namespace hotjit {
namespace {

// Values from driver_types.h.
constexpr int kErrorInvalidValue = 1;
constexpr int kAttributeMaxDynamicSharedMemory = 8;
constexpr unsigned kEventDisableTiming = 2;

// The front of cudaFuncAttributes, with room for what any release puts after it.
struct FunctionAttributes {
  std::array<char, 44> leading{};
  int max_dynamic_shared_bytes = 48 << 10;
  std::array<int64_t, 64> trailing{};
};

constexpr const char* kCudaSonames[] = {"libcudart.so.13", "libcudart.so.12"};
constexpr const char* kHipSonames[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"};

std::map<void*, const GpuRuntime*>& Registry() {
  static auto* const kRuntimes = new std::map<void*, const GpuRuntime*>;
  return *kRuntimes;
}

// CuPy and JAX link the runtime statically; the driver still knows their device.
std::optional<int> CurrentDriverDevice() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return std::nullopt;
  const auto get = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuCtxGetDevice"));
  int device = 0;
  const bool known = get != nullptr && get(&device) == 0;
  dlclose(driver);
  return known ? std::optional(device) : std::nullopt;
}

}  // namespace

GpuRuntime::GpuRuntime(void* library, const std::string& soname)
    : library_(library),
      device_type_(soname.starts_with("libcudart") ? kDLCUDA : kDLROCM),
      // HIP took CUDA's numbers in release 6.
      device_memory_type_(soname == "libamdhip64.so.5" ? 1 : 2) {}

void* GpuRuntime::Find(const char* name) const {
  return dlsym(library_, ((device_type_ == kDLCUDA ? "cuda" : "hip") + std::string(name)).c_str());
}

const GpuRuntime& GpuRuntime::Register(void* library, const std::string& soname) {
  // dlsym takes the loader's lock, which must not be waited for under ours.
  const GpuRuntime runtime(library, soname);
  const std::lock_guard lock(ProcessMutex());
  const GpuRuntime*& registered = Registry()[library];
  if (registered == nullptr) registered = new GpuRuntime(runtime);
  return *registered;
}

const GpuRuntime& GpuRuntime::Open(const std::string& soname,
                                   const std::vector<std::string>& paths) {
  void* library = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  for (const std::string& path : paths) {
    if (library == nullptr) library = dlopen(path.c_str(), RTLD_LAZY);
  }
  if (library == nullptr) library = dlopen(soname.c_str(), RTLD_LAZY);
  if (library == nullptr) {
    throw Error(Error::Kind::kRuntime, std::string("cannot load the GPU runtime: ") + dlerror());
  }
  return Register(library, soname);
}

const GpuRuntime* GpuRuntime::FindLoaded(DLDeviceType device_type) {
  {
    const std::lock_guard lock(ProcessMutex());
    for (const auto& [library, runtime] : Registry()) {
      if (runtime->device_type() == device_type) return runtime;
    }
  }
  const auto first_loaded = [](const auto& sonames) -> const GpuRuntime* {
    for (const char* soname : sonames) {
      if (void* library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD))
        return &Register(library, soname);
    }
    return nullptr;
  };
  if (device_type == kDLCUDA) return first_loaded(kCudaSonames);
  if (device_type != kDLROCM) return nullptr;
  if (const GpuRuntime* runtime = first_loaded(kHipSonames)) return runtime;
  const std::string torchs = FindLoadedFile(kTorchsHipRuntime);
  return torchs.empty() ? nullptr : &Open(torchs, {});
}

std::string GpuRuntime::TakeError(int status) const {
  get_last_error_();
  const auto describe = reinterpret_cast<const char* (*)(int)>(Find("GetErrorString"));
  return std::string(describe == nullptr ? "unknown error" : describe(status)) + " (error " +
         std::to_string(status) + ")" + (device_type_ == kDLCUDA ? AdviseOnDriver(status) : "");
}

void GpuRuntime::Check(int status, const std::string& action) const {
  if (status != 0)
    throw Error(Error::Kind::kRuntime, "cannot " + action + ": " + TakeError(status));
}

std::optional<int> GpuRuntime::CurrentDevice() const {
  int device = 0;
  return get_device_(&device) == 0 ? std::optional(device) : std::nullopt;
}

void GpuRuntime::SetDevice(int device) const {
  if (const int status = set_device_(device)) {
    Check(status, "switch to " + ToString(DLDevice{device_type_, device}));
  }
}

template <class Work>
void GpuRuntime::OnDevice(int device, Work work) const {
  const int previous = CurrentDevice().value_or(device);
  if (previous != device) SetDevice(device);
  work();
  if (previous != device) SetDevice(previous);
}

int GpuRuntime::CountDevices() const {
  int count = 0;
  return get_device_count_(&count) == 0 ? count : 0;
}

std::string GpuRuntime::ArchOf(int device) const {
  return device_type_ == kDLROCM ? ArchOfHipDevice(get_device_properties_, device)
                                 : ArchOfCudaDevice(device_get_attribute_, device);
}

void* GpuRuntime::Allocate(int device, size_t bytes) const {
  void* data = nullptr;
  int status = 0;
  OnDevice(device, [&] { status = malloc_(&data, bytes); });
  Check(status, "allocate " + std::to_string(bytes) + " bytes on " +
                    ToString(DLDevice{device_type_, device}));
  return data;
}

bool GpuRuntime::HostCanReach(const void* data) const {
  alignas(void*) std::array<int, 64> attributes{};  // the memory type comes first
  return pointer_get_attributes_(attributes.data(), data) == 0 &&
         attributes[0] != device_memory_type_;
}

int GpuRuntime::AllowSharedMemory(const void* kernel, size_t bytes, bool ask_again) const {
  if (bytes > INT_MAX) return kErrorInvalidValue;
  const int device = CurrentDevice().value_or(0);
  const std::lock_guard lock(ProcessMutex());
  size_t& allowed = allowed_shared_bytes_[{kernel, device}];
  if (bytes <= allowed && !ask_again) return 0;
  // The limit is 48 KiB less the kernel's static share, unless the source has raised it already.
  FunctionAttributes attributes;
  func_get_attributes_(&attributes, kernel);
  if (std::cmp_greater(bytes, attributes.max_dynamic_shared_bytes)) {
    const int status =
        func_set_attribute_(kernel, kAttributeMaxDynamicSharedMemory, static_cast<int>(bytes));
    if (status != 0) return status;
  }
  allowed = bytes;
  return 0;
}

int GpuRuntime::Launch(const void* kernel, const LaunchConfig& config, void** arguments,
                       void* stream) const {
  const bool needs_allowance = config.shared_bytes > 0 && device_type_ == kDLCUDA;
  const auto launch = [&](bool ask_again) {
    const int status =
        needs_allowance ? AllowSharedMemory(kernel, config.shared_bytes, ask_again) : 0;
    return status != 0 ? status
                       : launch_kernel_(kernel, config.grid, config.block, arguments,
                                        config.shared_bytes, stream);
  };
  const int status = launch(false);
  if (status != kErrorInvalidValue || !needs_allowance) return status;
  // The module's host code may have lowered the limit since.
  get_last_error_();
  return launch(true);
}

bool GpuRuntime::IsCapturing(void* stream) const {
  int capture_status = 0;
  return stream_is_capturing_(stream, &capture_status) == 0 && capture_status != 0;
}

void GpuRuntime::Order(int device, void* producer, void* consumer) const {
  int status = 0;
  OnDevice(device, [&] {
    void* event = nullptr;
    status = event_create_(&event, kEventDisableTiming);
    if (status != 0) return;
    status = event_record_(event, producer);
    if (status == 0) status = stream_wait_event_(consumer, event, 0);
    event_destroy_(event);
  });
  Check(status, "order one stream after another");
}

DLDevice CurrentGpu() {
  if (const std::optional<int> device = CurrentDriverDevice()) return {kDLCUDA, *device};
  for (const DLDeviceType type : {kDLCUDA, kDLROCM}) {
    const GpuRuntime* runtime = GpuRuntime::FindLoaded(type);
    if (runtime == nullptr) continue;
    if (const std::optional<int> device = runtime->CurrentDevice()) return {type, *device};
  }
  return {kDLCUDA, 0};
}

void OrderStreams(DLDevice device, void* producer, void* consumer) {
  const std::optional<DLDeviceType> type = GpuTypeOf(device);
  if (!type || producer == consumer) return;
  const GpuRuntime* runtime = GpuRuntime::FindLoaded(*type);
  if (runtime == nullptr) {
    throw Error(Error::Kind::kRuntime, "no runtime for " + ToString(device) + " is loaded");
  }
  runtime->Order(device.device_id, producer, consumer);
}

}  // namespace hotjit

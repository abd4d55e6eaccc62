#include "src/runtime/gpu_runtime.h"

#include <dlfcn.h>
#include <hotjit/error.h>
#include <hotjit/stream.h>

#include <memory>

#include "src/runtime/gpu/failures.h"
#include "src/runtime/gpu/streams.h"
#include "src/runtime/gpu/vendors.h"
#include "src/runtime/shared_object.h"
#include "src/support/process_mutex.h"

namespace hotjit {
namespace {

// By the library's handle.
using Runtimes = std::map<void*, std::unique_ptr<const GpuRuntime>>;

Runtimes& Registry() {
  static auto* const kRuntimes = new Runtimes;
  return *kRuntimes;
}

GpuApi FindApi(void* library, const GpuVendor& vendor) {
  const auto find = [&](const char* name) {
    return dlsym(library, (vendor.function_prefix + std::string(name)).c_str());
  };
#define HOTJIT_FIND(name, ...) {reinterpret_cast<int (*)(__VA_ARGS__)>(find(#name))},
  return {vendor, reinterpret_cast<const char* (*)(int)>(find("GetErrorString")),
          HOTJIT_FOR_EACH_GPU_FUNCTION(HOTJIT_FIND)};
#undef HOTJIT_FIND
}

}  // namespace

GpuRuntime::GpuRuntime(void* library, const GpuVendor& vendor) : api_(FindApi(library, vendor)) {}

const GpuRuntime& GpuRuntime::Register(void* library, const GpuVendor& vendor) {
  // Made before locking, because dlsym waits for the dynamic linker's lock. A thread that holds
  // that one, to run a module's constructors, may be waiting for ours.
  std::unique_ptr<const GpuRuntime> runtime(new GpuRuntime(library, vendor));
  const std::lock_guard lock(ProcessMutex());
  return *Registry().try_emplace(library, std::move(runtime)).first->second;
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
  for (const GpuVendor* vendor : kGpuVendors) {
    if (soname.starts_with(vendor->library_stem)) return Register(library, *vendor);
  }
  throw Error(Error::Kind::kRuntime, "'" + soname + "' is no GPU runtime that hotjit knows");
}

const GpuRuntime* GpuRuntime::FindLoaded(DLDeviceType device_type) {
  {
    const std::lock_guard lock(ProcessMutex());
    for (const auto& [library, runtime] : Registry()) {
      if (runtime->device_type() == device_type) return runtime.get();
    }
  }
  const GpuVendor* vendor = FindVendor(device_type);
  if (vendor == nullptr) return nullptr;
  for (const char* soname : vendor->sonames) {
    if (void* library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD)) return &Register(library, *vendor);
  }
  const std::string torchs =
      vendor->torchs_file == nullptr ? "" : FindLoadedFile(vendor->torchs_file);
  void* library = torchs.empty() ? nullptr : dlopen(torchs.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return library == nullptr ? nullptr : &Register(library, *vendor);
}

void GpuRuntime::Check(int status, std::string_view context) const {
  if (status == 0) return;
  api_.GetLastError();  // clears it, or the next caller of the runtime would be blamed
  throw Error(Error::Kind::kRuntime, std::string(context) + DescribeStatus(api_, status));
}

void GpuRuntime::SetDevice(int device) const {
  if (const int status = api_.SetDevice(device)) {
    Check(status, "cannot switch to " + ToString(DLDevice{device_type(), device}) + ": ");
  }
}

// As OnDevice, but a switch that fails has a message of its own.
template <class Work>
int GpuRuntime::RunOnDevice(int device, Work work) const {
  const int previous = CurrentDevice(api_).value_or(device);
  if (previous != device) SetDevice(device);
  const int status = work();
  if (previous != device) SetDevice(previous);
  return status;
}

int GpuRuntime::CountDevices() const {
  int count = 0;
  return api_.GetDeviceCount(&count) == 0 ? count : 0;
}

void* GpuRuntime::Allocate(int device, size_t bytes) const {
  void* data = nullptr;
  if (const int status = RunOnDevice(device, [&] { return api_.Malloc(&data, bytes); })) {
    Check(status, "cannot allocate " + std::to_string(bytes) + " bytes on " +
                      ToString(DLDevice{device_type(), device}) + ": ");
  }
  return data;
}

int GpuRuntime::AllowSharedMemory(const void* kernel, size_t bytes, bool ask_again) const {
  const int device = CurrentDevice(api_).value_or(0);
  const std::lock_guard lock(ProcessMutex());
  size_t& allowed = allowed_shared_bytes_[{kernel, device}];
  if (bytes <= allowed && !ask_again) return 0;
  const int status = vendor().allow_shared_memory(api_, kernel, bytes);
  if (status == 0) allowed = bytes;
  return status;
}

int GpuRuntime::Launch(const void* kernel, const LaunchConfig& config, void** arguments,
                       void* stream) const {
  const bool needs_allowance = config.shared_bytes > 0 && vendor().allow_shared_memory != nullptr;
  const auto launch = [&](bool ask_again) {
    const int status =
        needs_allowance ? AllowSharedMemory(kernel, config.shared_bytes, ask_again) : 0;
    if (status != 0) return status;
    if (config.cluster) return vendor().launch_clusters(api_, kernel, config, arguments, stream);
    return (config.cooperative ? api_.LaunchCooperativeKernel : api_.LaunchKernel)(
        kernel, config.grid, config.block, arguments, config.shared_bytes, stream);
  };
  const int status = launch(false);
  if (status != kErrorInvalidValue || !needs_allowance) return status;
  // The module's host code may have lowered the kernel's limit since we raised it.
  api_.GetLastError();
  return launch(true);
}

void GpuRuntime::Order(int device, void* producer, void* consumer) const {
  Check(RunOnDevice(device, [&] { return MakeStreamWait(api_, consumer, producer); }),
        kCannotOrderStreams);
}

DLDevice CurrentGpu() {
  for (const GpuVendor* vendor : kGpuVendors) {
    std::optional<int> device;
    if (vendor->device_of_driver != nullptr) device = vendor->device_of_driver();
    const GpuRuntime* runtime = device ? nullptr : GpuRuntime::FindLoaded(vendor->device_type);
    if (runtime != nullptr) device = CurrentDevice(runtime->api());
    if (device) return {vendor->device_type, *device};
  }
  return {kGpuVendors[0]->device_type, 0};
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

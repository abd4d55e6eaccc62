#ifndef HOTJIT_RUNTIME_GPU_RUNTIME_H_
#define HOTJIT_RUNTIME_GPU_RUNTIME_H_

#include <dlpack/dlpack.h>
#include <hotjit/call.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "src/runtime/gpu/api.h"

namespace hotjit {

// A vendor's runtime library in this process. It is reached by dlsym, so that hotjit builds and
// loads without one. It is never destroyed. Methods throw Error, unless they return a status.
class GpuRuntime {
 public:
  // Uses the library of this name that the process has, else the first of `paths` that loads.
  static const GpuRuntime& Open(const std::string& soname, const std::vector<std::string>& paths);
  // A runtime that is already in the process, or null.
  static const GpuRuntime* FindLoaded(DLDeviceType device_type);

  const GpuApi& api() const { return api_; }
  const GpuVendor& vendor() const { return api_.vendor; }
  DLDeviceType device_type() const { return api_.vendor.device_type; }

  void SetDevice(int device) const;
  int CountDevices() const;
  // "sm_90" or "gfx942:sramecc+:xnack-"; empty if unknown.
  std::string ArchOf(int device) const { return vendor().arch_of(api_, device); }

  void* Allocate(int device, size_t bytes) const;
  // Returns the vendor's status.
  int Launch(const void* kernel, const LaunchConfig& config, void** arguments, void* stream) const;
  // Makes `consumer` wait for the work that is now queued on `producer`. Both belong to `device`.
  void Order(int device, void* producer, void* consumer) const;

  // Throws Error, with `context` in front of the reason, unless `status` is success.
  void Check(int status, std::string_view context) const;

 private:
  GpuRuntime(void* library, const GpuVendor& vendor);
  static const GpuRuntime& Register(void* library, const GpuVendor& vendor);
  int AllowSharedMemory(const void* kernel, size_t bytes, bool ask_again) const;
  template <class Work>
  int RunOnDevice(int device, Work work) const;

  GpuApi api_;
  // Dynamic shared memory that a kernel is known to be allowed, by kernel and device.
  mutable std::map<std::pair<const void*, int>, size_t> allowed_shared_bytes_;
};

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_GPU_RUNTIME_H_

#ifndef HOTJIT_RUNTIME_GPU_RUNTIME_H_
#define HOTJIT_RUNTIME_GPU_RUNTIME_H_

#include <dlpack/dlpack.h>
#include <hotjit/call.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hotjit {

// torch for ROCm carries a copy of the runtime, under this name with no version.
inline constexpr const char* kTorchsHipRuntime = "libamdhip64.so";

// libcudart or libamdhip64, reached by dlsym so that hotjit builds and loads without either. The
// two differ only in their prefix for what is used here. An int result is the vendor's status.
class GpuRuntime {
 public:
  // Uses the library of this name that the process has, else the first of `paths` that loads.
  static const GpuRuntime& Open(const std::string& soname, const std::vector<std::string>& paths);
  // A runtime that is already in the process, or null.
  static const GpuRuntime* FindLoaded(DLDeviceType device_type);

  DLDeviceType device_type() const { return device_type_; }

  // Nothing, if there is no GPU or no driver.
  std::optional<int> CurrentDevice() const;
  void SetDevice(int device) const;
  int TrySetDevice(int device) const { return set_device_(device); }
  int CountDevices() const;
  // "sm_90" or "gfx942:sramecc+:xnack-"; empty if unknown.
  std::string ArchOf(int device) const;

  void* Allocate(int device, size_t bytes) const;
  void Free(void* data) const { free_(data); }
  bool HostCanReach(const void* data) const;

  int Launch(const void* kernel, const LaunchConfig& config, void** arguments, void* stream) const;
  int Synchronize(void* stream) const { return stream_synchronize_(stream); }
  bool IsCapturing(void* stream) const;
  // Makes `consumer` wait for what `producer` holds now. Both belong to `device`.
  void Order(int device, void* producer, void* consumer) const;

  // Also clears the runtime's last error, which would be blamed on someone else's next call.
  std::string TakeError(int status) const;

 private:
  static constexpr int kNotSupported = 801;

  template <class... Parameters>
  struct Entry {
    int operator()(Parameters... arguments) const {
      if (address == nullptr) return kNotSupported;
      return reinterpret_cast<int (*)(Parameters...)>(address)(arguments...);
    }
    void* address;
  };

  GpuRuntime(void* library, const std::string& soname);
  static const GpuRuntime& Register(void* library, const std::string& soname);
  void* Find(const char* name) const;
  void Check(int status, const std::string& action) const;
  int AllowSharedMemory(const void* kernel, size_t bytes, bool ask_again) const;
  template <class Work>
  void OnDevice(int device, Work work) const;

  void* library_;
  DLDeviceType device_type_;
  int device_memory_type_;
  Entry<int*> get_device_{Find("GetDevice")};
  Entry<int*> get_device_count_{Find("GetDeviceCount")};
  Entry<void*, int> get_device_properties_{Find("GetDeviceProperties")};
  Entry<int> set_device_{Find("SetDevice")};
  Entry<int*, int, int> device_get_attribute_{Find("DeviceGetAttribute")};
  Entry<> get_last_error_{Find("GetLastError")};
  Entry<void**, size_t> malloc_{Find("Malloc")};
  Entry<void*> free_{Find("Free")};
  Entry<void*, const void*> pointer_get_attributes_{Find("PointerGetAttributes")};
  Entry<const void*, Dim3, Dim3, void**, size_t, void*> launch_kernel_{Find("LaunchKernel")};
  Entry<void*, const void*> func_get_attributes_{Find("FuncGetAttributes")};
  Entry<const void*, int, int> func_set_attribute_{Find("FuncSetAttribute")};
  Entry<void*> stream_synchronize_{Find("StreamSynchronize")};
  Entry<void*, int*> stream_is_capturing_{Find("StreamIsCapturing")};
  Entry<void*, void*, unsigned> stream_wait_event_{Find("StreamWaitEvent")};
  Entry<void**, unsigned> event_create_{Find("EventCreateWithFlags")};
  Entry<void*, void*> event_record_{Find("EventRecord")};
  Entry<void*> event_destroy_{Find("EventDestroy")};

  // Dynamic shared memory that a kernel is known to be allowed, by kernel and device.
  mutable std::map<std::pair<const void*, int>, size_t> allowed_shared_bytes_;
};

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_GPU_RUNTIME_H_

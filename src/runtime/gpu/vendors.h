// The list of vendors. The rest of the runtime knows only DLPack's names for their devices.
#ifndef HOTJIT_RUNTIME_GPU_VENDORS_H_
#define HOTJIT_RUNTIME_GPU_VENDORS_H_

#include <array>

#include "src/runtime/gpu/cuda.h"
#include "src/runtime/gpu/hip.h"

namespace hotjit {

// Where a program could be using either, the earlier one is assumed.
inline constexpr std::array kGpuVendors = {&kCudaVendor, &kHipVendor};

// Null if `type` is no vendor's GPU.
inline const GpuVendor* FindVendor(DLDeviceType type) {
  for (const GpuVendor* vendor : kGpuVendors) {
    if (vendor->device_type == type) return vendor;
  }
  return nullptr;
}

inline bool IsPinnedMemory(DLDeviceType type) {
  for (const GpuVendor* vendor : kGpuVendors) {
    if (vendor->pinned_memory_type == type) return true;
  }
  return false;
}

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_GPU_VENDORS_H_

// What to tell the user of a failed launch. The code that is linked into the drop-ins' modules uses
// this too, so it needs nothing of libhotjit's.
#ifndef HOTJIT_RUNTIME_LAUNCH_ADVICE_H_
#define HOTJIT_RUNTIME_LAUNCH_ADVICE_H_

#include <dlfcn.h>

#include <ranges>
#include <string>
#include <string_view>

namespace hotjit {

// Values from driver_types.h. HIP has the same for the first two.
inline constexpr int kErrorInsufficientDriver = 35;
inline constexpr int kErrorNoKernelImage = 209;
inline constexpr int kErrorUnsupportedPtx = 222;

// 12040 for a driver that runs CUDA 12.4, and 0 without one. It does not start the driver.
inline int CudaDriverVersion() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* ask = driver == nullptr ? nullptr : dlsym(driver, "cuDriverGetVersion");
  int version = 0;
  return ask != nullptr && reinterpret_cast<int (*)(int*)>(ask)(&version) == 0 ? version : 0;
}

// For a status of CUDA's. It follows the runtime's own message, and may be empty.
inline std::string AdviseOnDriver(int status) {
  if (status != kErrorInsufficientDriver && status != kErrorUnsupportedPtx) return "";
  const int version = CudaDriverVersion();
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

// `targets` are separated by spaces, and `arch` is empty if it is unknown.
inline std::string DescribeMismatch(const std::string& targets, const std::string& device,
                                    const std::string& arch) {
  return "The module was built for " + targets + ", and " + device + " is " +
         (arch.empty() ? "another kind of GPU" : arch);
}

// These two take the runtime's function, and return "" if it fails.
template <class GetAttribute>
std::string ArchOfCudaDevice(const GetAttribute& get_attribute, int device) {
  constexpr int kComputeMajor = 75;
  constexpr int kComputeMinor = 76;
  int major = 0;
  int minor = 0;
  if (get_attribute(&major, kComputeMajor, device) != 0 ||
      get_attribute(&minor, kComputeMinor, device) != 0) {
    return "";
  }
  return "sm_" + std::to_string(major * 10 + minor);
}

template <class GetProperties>
std::string ArchOfHipDevice(const GetProperties& get_properties, int device) {
  // The properties start with the product's name. The target's place differs between releases.
  constexpr size_t kNameSize = 256;
  std::string properties(16 << 10, '\0');
  if (get_properties(properties.data(), device) != 0) return "";
  const size_t start = properties.find("gfx", kNameSize);
  return start == std::string::npos ? "" : properties.c_str() + start;
}

// A target that leaves a feature out, as "gfx90a" does xnack, runs with it on or off.
inline bool AnyRunsOnAmdGpu(std::string_view targets, const std::string& arch) {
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

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_LAUNCH_ADVICE_H_

#include "src/jit/request/flags/targets.h"

#include <dlfcn.h>
#include <hotjit/compile_error.h>
#include <hotjit/error.h>

#include <set>

#include "cache/files.h"
#include "src/jit/request/toolkits/rocm_toolkit.h"
#include "src/jit/request/toolkits/torch_hip_runtime.h"
#include "src/runtime/gpu_runtime.h"
#include "src/support/made_once.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

std::vector<std::string> AskCudaDriver() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return {};
  const auto initialize = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto get_count = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  const auto get_attribute =
      reinterpret_cast<int (*)(int*, int, int)>(dlsym(driver, "cuDeviceGetAttribute"));
  int count = 0;
  if (initialize == nullptr || get_count == nullptr || get_attribute == nullptr ||
      initialize(0) != 0 || get_count(&count) != 0) {
    return {};
  }
  constexpr int kComputeMajor = 75;
  constexpr int kComputeMinor = 76;
  std::vector<std::string> targets;
  for (int device = 0; device < count; ++device) {
    int major = 0;
    int minor = 0;
    if (get_attribute(&major, kComputeMajor, device) == 0 &&
        get_attribute(&minor, kComputeMinor, device) == 0) {
      targets.push_back("sm_" + std::to_string(major * 10 + minor));
    }
  }
  return targets;
}

std::vector<std::string> AskHipRuntime(const std::vector<std::string>& package_directories) {
  const GpuRuntime* runtime = GpuRuntime::FindLoaded(kDLROCM);
  // The runtime is large, so it is loaded only where the kernel has AMD's driver.
  if (runtime == nullptr && cache::StampOf("/dev/kfd")) {
    try {
      const std::string path = FindRocmToolkit(package_directories).runtime_library;
      const std::string soname = std::filesystem::path(path).filename();
      ShareTorchsHipRuntime(soname, package_directories);
      runtime = &GpuRuntime::Open(soname, {path});
    } catch (const CompileError&) {
      return {};
    }
  }
  std::vector<std::string> targets;
  for (int device = 0; runtime != nullptr && device < runtime->CountDevices(); ++device) {
    targets.push_back(runtime->ArchOf(device));
  }
  return targets;
}

[[noreturn]] void RefuseTarget(const std::string& spelling) {
  throw Error(Error::Kind::kValue,
              "unknown target '" + spelling +
                  "'; expected one like 'sm_90', '9.0a', '8.9+PTX' or 'gfx942'");
}

void AddCudaTarget(const std::string& spelling, std::set<std::string>& targets) {
  std::string number = spelling;
  const bool adds_ptx = number.ends_with("+PTX");
  if (adds_ptx) number.resize(number.size() - 4);
  const bool is_ptx = number.starts_with("compute_");
  if (is_ptx || number.starts_with("sm_")) number.erase(0, number.find('_') + 1);
  const size_t suffix_size = number.ends_with('a') || number.ends_with('f') ? 1 : 0;
  if (number.size() > suffix_size + 2 && number[number.size() - suffix_size - 2] == '.') {
    number.erase(number.size() - suffix_size - 2, 1);
  }
  const size_t digits = std::min(number.find_first_not_of("0123456789"), number.size());
  if (digits + suffix_size != number.size() || digits < 2 || digits > 3) RefuseTarget(spelling);
  if (!is_ptx) targets.insert("sm_" + number);
  if (is_ptx || adds_ptx) targets.insert("compute_" + number);
}

}  // namespace

Backend BackendOfTarget(const std::string& target) {
  return target.starts_with("gfx") ? Backend::kHip : Backend::kCuda;
}

std::vector<std::string> NormalizeTargets(const std::vector<std::string>& spellings,
                                          const std::vector<std::string>& package_directories) {
  std::set<std::string> targets;
  for (const std::string& spelling : Split(Join(spellings, " "), " ,;\t\r\n")) {
    if (spelling == "native") {
      const std::vector<std::string> visible = DetectTargets(Backend::kNone, package_directories);
      if (visible.empty()) throw CompileError("the target 'native' needs a visible GPU");
      targets.insert(visible.begin(), visible.end());
    } else if (BackendOfTarget(spelling) == Backend::kCuda) {
      AddCudaTarget(spelling, targets);
    } else if (spelling.size() >= 6 &&
               spelling.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789:+-") ==
                   std::string::npos) {
      std::vector<std::string> parts = Split(spelling, ":");
      std::sort(parts.begin() + 1, parts.end());
      targets.insert(Join(parts, ":"));
    } else {
      RefuseTarget(spelling);
    }
  }
  return {targets.begin(), targets.end()};
}

std::vector<std::string> DetectTargets(Backend backend,
                                       const std::vector<std::string>& package_directories) {
  if (backend != Backend::kHip) {
    const auto& cuda = MadeOnce([] { return NormalizeTargets(AskCudaDriver()); });
    if (backend == Backend::kCuda || !cuda.empty()) return cuda;
  }
  return MadeOnce([&] { return NormalizeTargets(AskHipRuntime(package_directories)); });
}

}  // namespace hotjit

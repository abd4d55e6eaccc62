// Finds the tools that a build would use, without starting or loading any of them.
#ifndef HOTJIT_JIT_REQUEST_TOOLKITS_TOOLCHAIN_H_
#define HOTJIT_JIT_REQUEST_TOOLKITS_TOOLCHAIN_H_

#include <string>
#include <vector>

#include "cache/files.h"
#include "cache/inputs.h"
#include "src/jit/request/request.h"

namespace hotjit {

// One matching set: the run-time compiler, its headers and the runtime.
struct GpuToolkit {
  std::string root;
  // The tree that the headers really lie in. It is `root`, unless that only links to them.
  std::string header_root;
  std::string compiler_library;
  std::string builtins_library;
  std::string runtime_library;
  // nvJitLink, or comgr. The first is for Clang's device back end alone, and may be missing.
  std::string assembler_library;
  // libdevice, or the folder of ROCm's device libraries. Likewise.
  std::string math_bitcode;
  std::vector<std::string> include_directories;
  std::vector<std::string> library_directories;
  int major_version = 0;
  int minor_version = 0;

  bool IsAtLeast(int major, int minor) const {
    return major_version > major || (major_version == major && minor_version >= minor);
  }
};

inline constexpr const char* kSysrootRoot = "$SYSROOT";

struct Toolchain {
  std::string root;  // of hotjit's installation
  GpuToolkit gpu;    // empty for host-only code
  cache::Environment environment;
  // What to install, if a tool is missing. Nothing can be built then, but an imported entry loads.
  std::string missing;

  std::string compiler() const { return root + "/libexec/hotjit/hotjit-compiler"; }
  std::string runtime_library() const { return root + "/lib/libhotjit.so"; }
  // Archives of code that modules link, from src/jit/linked.
  std::string linked_archive(const std::string& name) const {
    return resource_directory() + "/linked/lib" + name + ".a";
  }
  std::string include_directory() const { return root + "/include"; }
  // Holds Clang's resource headers under "include", and OpenMP's runtime.
  std::string resource_directory() const { return root + "/lib/hotjit"; }
  // The folder of the `sysroot` extra, if it takes the place of the system's C and C++ headers.
  std::string sysroot() const {
    const auto found = environment.roots.find(kSysrootRoot);
    return found == environment.roots.end() ? "" : found->second;
  }
};

Toolchain FindToolchain(Backend backend, const std::vector<std::string>& package_directories);

// Where to load a library that a module needs from, best first, if the process does not have it.
std::vector<std::string> FindLibrary(const std::string& soname, const Toolchain& toolchain,
                                     const std::vector<std::string>& package_directories);

// Whether a search folder is some CUDA or HIP toolkit's.
inline bool HoldsGpuToolkit(const std::string& directory) {
  return cache::StampOf(directory + "/cuda_runtime.h") ||
         cache::StampOf(directory + "/hip/hip_runtime.h");
}

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_TOOLKITS_TOOLCHAIN_H_

#include "src/jit/request/toolkits/rocm_toolkit.h"

#include <hotjit/compile_error.h>

#include "src/jit/request/toolkits/toolkit_search.h"
#include "src/support/environment.h"

namespace hotjit {
namespace {

constexpr int kMajorVersions[] = {7, 6, 5};

GpuToolkit LayOut(const std::string& root) {
  GpuToolkit toolkit;
  toolkit.header_root = toolkit.root = RealPath(root);
  toolkit.include_directories = {toolkit.root + "/include"};
  for (const char* part : {"/lib", "/lib64", "/lib/" HOTJIT_PLATFORM "-linux-gnu"}) {
    if (Exists(toolkit.root + part)) toolkit.library_directories.push_back(toolkit.root + part);
  }
  return toolkit;
}

std::optional<std::string> Complete(GpuToolkit& toolkit) {
  const auto find = [&](const std::string& name, int version) {
    return FindIn(toolkit.library_directories, name + ".so." + std::to_string(version));
  };
  for (const int major : kMajorVersions) {
    toolkit.major_version = major;
    toolkit.runtime_library = find("libamdhip64", major);
    if (!toolkit.runtime_library.empty()) break;
  }
  if (toolkit.runtime_library.empty()) return "libamdhip64.so";
  if (FindIn(toolkit.include_directories, "hip/hip_runtime.h").empty()) return "hip/hip_runtime.h";
  toolkit.compiler_library = find("libhiprtc", toolkit.major_version);
  if (toolkit.compiler_library.empty()) {
    // hiprtc began as a part of the runtime.
    if (toolkit.major_version > 5) return "libhiprtc.so";
    toolkit.compiler_library = toolkit.runtime_library;
  }
  toolkit.builtins_library = find("libhiprtc-builtins", toolkit.major_version);
  if (toolkit.builtins_library.empty()) return "libhiprtc-builtins.so";
  toolkit.assembler_library = find("libamd_comgr", 3);
  if (toolkit.assembler_library.empty()) toolkit.assembler_library = find("libamd_comgr", 2);
  if (toolkit.assembler_library.empty()) return "libamd_comgr.so";

  std::vector<std::string> places = {toolkit.root, toolkit.root + "/lib/llvm"};
  Append(places, toolkit.library_directories);
  toolkit.math_bitcode = FindIn(places, "amdgcn/bitcode");
  // The compiler searches this by itself, and libstdc++ needs it to come last.
  std::erase(toolkit.include_directories, "/usr/include");
  return std::nullopt;
}

}  // namespace

GpuToolkit FindRocmToolkit(const std::vector<std::string>& package_directories) {
  ToolkitSearch search(Complete);
  if (const std::string home = EnvironmentVariable("HOTJIT_ROCM_HOME"); !home.empty()) {
    if (search.Try(LayOut, home)) return search.found();
    throw CompileError("HOTJIT_ROCM_HOME is '" + home + "', which is no complete ROCm" +
                       search.shortcomings());
  }
  for (const std::string& directory : package_directories) {
    if (search.Try(LayOut, directory + "/_rocm_sdk_core")) return search.found();
  }
  for (const char* variable : {"CONDA_PREFIX", "ROCM_HOME", "ROCM_PATH", "HIP_PATH"}) {
    if (search.Try(LayOut, EnvironmentVariable(variable))) return search.found();
  }
  if (search.Try(LayOut, "/opt/rocm") || search.Try(LayOut, InstallationOf("hipcc")) ||
      search.Try(LayOut, "/usr")) {
    return search.found();
  }
  throw CompileError(
      "HIP sources need hiprtc and the HIP headers. Install ROCm (on Debian, libamdhip64-dev and "
      "rocm-device-libs), or set HOTJIT_ROCM_HOME" +
      search.shortcomings());
}

}  // namespace hotjit

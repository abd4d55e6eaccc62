#include "src/jit/request/toolkits/rocm_toolkit.h"

#include <hotjit/compile_error.h>

#include "src/jit/request/toolkits/toolkit_search.h"
#include "src/support/environment.h"

namespace hotjit {
namespace {

// Of the sonames, which do not follow the releases: ROCm 10 has libamdhip64.so.7 or .8.
constexpr int kHipMajorVersions[] = {8, 7, 6, 5};
constexpr int kComgrVersions[] = {4, 3, 2};

GpuToolkit LayOut(const std::string& root) {
  GpuToolkit toolkit;
  toolkit.header_root = toolkit.root = RealPath(root);
  toolkit.include_directories = {toolkit.root + "/include"};
  for (const char* part : {"/lib", "/lib64", "/lib/" HOTJIT_PLATFORM "-linux-gnu"}) {
    if (Exists(toolkit.root + part)) toolkit.library_directories.push_back(toolkit.root + part);
  }
  return toolkit;
}

std::string FindDeviceLibraries(const GpuToolkit& toolkit) {
  constexpr const char* kFolder = "amdgcn/bitcode";
  const std::string& root = toolkit.root;
  std::vector<std::string> places = {root, root + "/lib/llvm"};
  Append(places, toolkit.library_directories);
  if (std::string found = FindIn(places, kFolder); !found.empty()) return found;
  // Newer releases keep them with their Clang: AMD's own, Fedora's two and Debian's, in this order.
  std::vector<std::string> llvms = {root + "/lib/llvm", root + "/llvm", root + "/lib64/rocm/llvm",
                                    root};
  Append(llvms, VersionedFolders(root + "/lib", "llvm-"));
  for (const std::string& llvm : llvms) {
    for (const std::string& resources : VersionedFolders(llvm + "/lib/clang", "")) {
      std::string found = FindIn({resources + "/lib", resources}, kFolder);
      if (!found.empty()) return found;
    }
  }
  return "";
}

std::optional<std::string> CompleteRocm(GpuToolkit& toolkit) {
  const auto find = [&](const std::string& name, int version) {
    return FindIn(toolkit.library_directories, name + ".so." + std::to_string(version));
  };
  for (const int major : kHipMajorVersions) {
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
  for (const int version : kComgrVersions) {
    if (toolkit.assembler_library.empty())
      toolkit.assembler_library = find("libamd_comgr", version);
  }
  if (toolkit.assembler_library.empty()) return "libamd_comgr.so";

  toolkit.math_bitcode = FindDeviceLibraries(toolkit);
  // The compiler searches this by itself, and libstdc++ needs it to come last.
  std::erase(toolkit.include_directories, "/usr/include");
  return std::nullopt;
}

}  // namespace

GpuToolkit FindRocmToolkit(const std::vector<std::string>& package_directories) {
  ToolkitSearch search(CompleteRocm);
  const auto try_folder = [&](const std::string& root) { return search.Try(LayOut, root); };
  // From ROCm 7.14 on, /opt/rocm may hold nothing but folders such as core-7.14.
  const auto try_root = [&](const std::string& root) {
    return !root.empty() &&
           (try_folder(root) || std::ranges::any_of(VersionedFolders(root, "core-"), try_folder));
  };
  if (const std::string home = EnvironmentVariable("HOTJIT_ROCM_HOME"); !home.empty()) {
    if (try_root(home)) return search.found();
    throw CompileError("HOTJIT_ROCM_HOME is '" + home + "', which is no complete ROCm" +
                       search.shortcomings());
  }
  for (const std::string& directory : package_directories) {
    if (try_folder(directory + "/_rocm_sdk_core")) return search.found();
  }
  for (const char* variable : {"CONDA_PREFIX", "ROCM_HOME", "ROCM_PATH", "HIP_PATH"}) {
    if (try_root(EnvironmentVariable(variable))) return search.found();
  }
  if (try_root("/opt/rocm") || try_folder(InstallationOf("hipcc")) || try_folder("/usr") ||
      std::ranges::any_of(VersionedFolders("/opt", "rocm-"), try_root)) {
    return search.found();
  }
  throw CompileError(
      "HIP sources need hiprtc and the HIP headers. Install ROCm (on Debian, libamdhip64-dev and "
      "rocm-device-libs), or set HOTJIT_ROCM_HOME" +
      search.shortcomings());
}

}  // namespace hotjit

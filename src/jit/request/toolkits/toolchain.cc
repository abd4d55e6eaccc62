#include "src/jit/request/toolkits/toolchain.h"

#include <dlfcn.h>
#include <hotjit/compile_error.h>

#include "cache/files.h"
#include "src/jit/request/toolkits/binary_identity.h"
#include "src/jit/request/toolkits/cuda_toolkit.h"
#include "src/jit/request/toolkits/system_headers.h"
#include "src/jit/request/toolkits/toolkit_search.h"
#include "src/jit/request/vendors.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// Fixed while libhotjit loads: the path that it was loaded by may be relative. It is never
// destroyed, since other threads may still build while the process exits.
const std::string& kInstallationRoot = *new std::string([] {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&FindToolchain), &self);
  std::error_code ignored;
  return std::filesystem::weakly_canonical(self.dli_fname, ignored).parent_path().parent_path();
}());

std::vector<std::string> WithOwnPackageDirectory(std::vector<std::string> directories) {
  directories.push_back(std::filesystem::path(kInstallationRoot).parent_path());
  return directories;
}

void AddGpuToolkit(Backend backend, const std::vector<std::string>& package_directories,
                   Toolchain& toolchain) {
  toolchain.gpu = VendorOf(backend).find_toolkit(WithOwnPackageDirectory(package_directories));
  toolchain.environment.tools["device compiler"] = IdentifyBinary(toolchain.gpu.compiler_library) +
                                                   IdentifyBinary(toolchain.gpu.builtins_library);
  if (!toolchain.gpu.assembler_library.empty()) {
    toolchain.environment.tools["device assembler"] =
        IdentifyBinary(toolchain.gpu.assembler_library);
  }
  // A toolkit in a system folder never moves, and shares that folder with the user's files.
  if (!IsOneOf(toolchain.gpu.header_root, {"", "/usr", "/usr/local"})) {
    toolchain.environment.roots["$GPU"] = toolchain.gpu.header_root;
  }
}

void AddSystemHeaders(const std::vector<std::string>& package_directories, Toolchain& toolchain) {
  const SystemHeaders headers = FindSystemHeaders(WithOwnPackageDirectory(package_directories));
  toolchain.environment.tools[cache::kSystemHeadersTool] = headers.identity;
  if (!headers.sysroot.empty()) toolchain.environment.roots[kSysrootRoot] = headers.sysroot;
}

// Where a runtime may be on a machine that has no complete toolkit.
std::vector<std::string> RuntimeOnlyDirectories() {
  std::vector<std::string> roots;
  for (const char* variable : {"HOTJIT_CUDA_HOME", "HOTJIT_ROCM_HOME", "CONDA_PREFIX", "CUDA_HOME",
                               "CUDA_PATH", "ROCM_HOME", "ROCM_PATH"}) {
    if (std::string root = EnvironmentVariable(variable); !root.empty()) roots.push_back(root);
  }
  Append(roots, {"/usr/local/cuda", "/opt/cuda", "/opt/rocm"});
  Append(roots, VersionedFolders("/opt/rocm", "core-"));
  std::vector<std::string> directories;
  for (const std::string& root : roots) Append(directories, {root + "/lib64", root + "/lib"});
  return directories;
}

}  // namespace

Toolchain FindToolchain(Backend backend, const std::vector<std::string>& package_directories) {
  Toolchain toolchain;
  toolchain.root = kInstallationRoot;
  toolchain.environment.roots["$HOTJIT"] = toolchain.root;
  try {
    if (backend != Backend::kNone) AddGpuToolkit(backend, package_directories, toolchain);
    AddSystemHeaders(package_directories, toolchain);
  } catch (const CompileError& error) {
    toolchain.missing = error.what();
  }
  if (cache::StampOf(toolchain.compiler())) {
    toolchain.environment.tools["compiler"] = IdentifyBinary(toolchain.compiler());
  } else {
    toolchain.missing =
        "hotjit's compiler is missing from '" + toolchain.compiler() + "'; reinstall hotjit";
  }
  return toolchain;
}

std::vector<std::string> FindLibrary(const std::string& soname, const Toolchain& toolchain,
                                     const std::vector<std::string>& package_directories) {
  std::vector<std::string> directories = Split(EnvironmentVariable("LD_LIBRARY_PATH"), ":");
  directories.push_back(toolchain.resource_directory());
  if (!toolchain.gpu.root.empty() || !toolchain.missing.empty()) {
    // The first library of a name serves the whole process, so prefer the one that torch will want.
    Append(directories, NvidiaWheelLibraries(WithOwnPackageDirectory(package_directories)));
    Append(directories, toolchain.gpu.library_directories);
  }
  if (!toolchain.missing.empty()) Append(directories, RuntimeOnlyDirectories());
  std::vector<std::string> paths;
  for (const std::string& directory : directories) {
    if (cache::StampOf(directory + "/" + soname)) paths.push_back(directory + "/" + soname);
  }
  return paths;
}

}  // namespace hotjit

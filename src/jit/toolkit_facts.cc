#include <hotjit/toolkit.h>

#include <stdexcept>

#include "src/jit/targets.h"
#include "src/jit/toolchain.h"
#include "src/jit/toolkit_search.h"

namespace hotjit {
namespace {

using Receive = void (*)(const char* name, const char* value);

void Describe(Backend backend, const std::vector<std::string>& package_directories,
              Receive receive) {
  for (const std::string& target : DetectTargets(backend)) receive("target", target.c_str());
  const Toolchain toolchain = FindToolchain(backend, package_directories);
  const GpuToolkit& toolkit = toolchain.gpu;
  if (toolkit.root.empty()) throw std::runtime_error(toolchain.missing);

  const bool is_cuda = backend == Backend::kCuda;
  std::string version = std::to_string(toolkit.major_version);
  if (is_cuda) version += "." + std::to_string(toolkit.minor_version);
  std::vector<std::string> directories = toolkit.include_directories;
  directories.push_back(toolkit.root + "/include");  // which is left out when it is the system's
  receive("root", toolkit.root.c_str());
  receive("version", version.c_str());
  receive("compiler", toolkit.compiler_library.c_str());
  receive("runtime", toolkit.runtime_library.c_str());
  receive("headers", FindIn(directories, is_cuda ? "cuda_runtime.h" : "hip/hip_runtime.h").c_str());
  receive("assembler", toolkit.assembler_library.c_str());
  receive("math", toolkit.math_bitcode.c_str());
}

}  // namespace
}  // namespace hotjit

void HotjitDescribeToolkit(const char* backend, const char* const* package_directories,
                           hotjit::Receive receive) {
  try {
    const std::string name = backend;
    if (name != "cuda" && name != "hip") {
      throw std::invalid_argument("unknown backend '" + name + "'; expected 'cuda' or 'hip'");
    }
    std::vector<std::string> directories;
    while (*package_directories != nullptr) directories.emplace_back(*package_directories++);
    hotjit::Describe(name == "cuda" ? hotjit::Backend::kCuda : hotjit::Backend::kHip, directories,
                     receive);
  } catch (const std::exception& error) {
    receive("problem", error.what());
  }
}

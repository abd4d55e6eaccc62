#include "src/jit/loading/load_module.h"

#include <dlfcn.h>
#include <hotjit/error.h>

#include "src/jit/artifact.h"
#include "src/jit/lazy/lazy_kernels.h"
#include "src/jit/loading/user_libraries.h"
#include "src/jit/request/debug_sources.h"
#include "src/jit/request/toolkits/torch_hip_runtime.h"
#include "src/runtime/library.h"
#include "src/runtime/shared_object.h"

namespace hotjit {
namespace {

const Library& Load(Artifact& artifact, const Plan& plan) {
  const auto paths_of = [&](const std::string& soname) {
    const bool is_settled =
        soname.empty() || dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
    if (is_settled) return std::vector<std::string>();
    return FindLibrary(soname, plan.toolchain, plan.options.package_directories);
  };
  Interface& interface = artifact.description.interface;
  // torch's HIP runtime is loaded first, or a library below could bring in a second copy.
  ShareTorchsHipRuntime(interface.gpu_runtime, plan.options.package_directories);
  for (const auto& [soname, path] : artifact.description.user_libraries)
    LoadUserLibrary(soname, path);
  // No path to these is written into a module, so that it survives a moved installation.
  for (const std::string& soname : artifact.description.extra_libraries) {
    for (const std::string& path : paths_of(soname)) {
      if (dlopen(path.c_str(), RTLD_LAZY) != nullptr) break;
    }
  }
  ExpectLazySources(plan, std::move(artifact.description.lazy_sources));
  const std::vector<std::string> runtime_paths = paths_of(interface.gpu_runtime);
  return Library::Load(artifact.info.path, std::move(interface), runtime_paths);
}

}  // namespace

Loaded LoadEvenIfEvicted(const cache::Module& module, const Plan& plan) {
  const auto load_from = [&](const std::string& path) {
    Artifact artifact = Unpack(module, plan.options);
    artifact.info.path = path;
    const Library& library = Load(artifact, plan);
    return Loaded{std::move(artifact.info), library};
  };
  WriteDebugSources(module.store, plan.request);
  try {
    return load_from(module.path);
  } catch (const LoadRefused&) {
    throw;
  } catch (const Error&) {
    if (cache::StampOf(module.path)) throw;
    return load_from(cache::Restore(module.entry));
  }
}

}  // namespace hotjit

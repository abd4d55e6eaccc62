#include <dlfcn.h>
#include <hotjit/jit_module.h>

#include "src/jit/artifact.h"
#include "src/jit/loading/torch_hip_runtime.h"
#include "src/jit/loading/user_libraries.h"
#include "src/jit/module_source.h"
#include "src/runtime/library.h"
#include "src/runtime/shared_object.h"

namespace hotjit {
namespace {

const Library& Load(Artifact& artifact, const ModuleSource& source) {
  const auto paths_of = [&](const std::string& soname) {
    const bool is_settled =
        soname.empty() || dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
    if (is_settled) return std::vector<std::string>();
    return FindLibrary(soname, source.toolchain(), source.options().package_directories);
  };
  Interface& interface = artifact.description.interface;
  // Before any library that would bring in a runtime by itself.
  ShareTorchsHipRuntime(interface.gpu_runtime, source.options().package_directories);
  for (const auto& [soname, path] : artifact.description.user_libraries)
    LoadUserLibrary(soname, path);
  // No path to these is written into a module, so that it survives a moved installation.
  for (const std::string& soname : artifact.description.extra_libraries) {
    for (const std::string& path : paths_of(soname)) {
      if (dlopen(path.c_str(), RTLD_LAZY) != nullptr) break;
    }
  }
  const std::vector<std::string> runtime_paths = paths_of(interface.gpu_runtime);
  return Library::Load(artifact.info.path, std::move(interface), runtime_paths);
}

}  // namespace

BuildInfo JitModule::Build(const CompileOptions& options) {
  const Stopwatch stopwatch;
  ModuleSource source(options);
  return FinishUnloaded(source.Get(), source, stopwatch);
}

JitModule JitModule::Compile(const CompileOptions& options) {
  const Stopwatch stopwatch;
  ModuleSource source(options);
  cache::StoredEntry stored = source.Get();
  std::string found_at = stored.path;
  while (true) {
    Artifact artifact = Unpack(stored, source);
    try {
      const Library& library = Load(artifact, source);
      source.Accept(found_at);
      return {Finish(std::move(artifact.info), source, stopwatch), library};
    } catch (const LoadRefused&) {
      throw;
    } catch (const Error& error) {
      if (stored.path == found_at && !cache::StampOf(stored.path)) {
        stored.path = ModuleSource::Restore(stored.entry);
        continue;
      }
      // A build on this machine would link against this machine's libraries, and so may load.
      if (!artifact.info.cache_hit) {
        source.DiscardIfRedundant(found_at);
        throw;
      }
      source.Reject(found_at,
                    {"cannot run here",
                     std::string("this machine cannot run the cached entry: ") + error.what()});
      stored = source.Get();
      found_at = stored.path;
    }
  }
}

const Export& JitModule::GetExport(const std::string& name) const { return library_->Find(name); }

const std::map<std::string, std::string>& JitModule::left_out() const {
  return library_->interface().unbound;
}

std::vector<std::string> JitModule::names() const {
  std::vector<std::string> names;
  for (const Export& exported : library_->exports()) names.push_back(exported.signature.name);
  return names;
}

}  // namespace hotjit

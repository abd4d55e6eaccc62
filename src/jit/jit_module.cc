#include <dlfcn.h>
#include <hotjit/jit_module.h>

#include "src/jit/artifact.h"
#include "src/jit/build_module.h"
#include "src/jit/find_module.h"
#include "src/jit/lazy/eager_twin.h"
#include "src/jit/lazy/lazy_kernels.h"
#include "src/jit/loading/user_libraries.h"
#include "src/jit/plan.h"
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

struct Loaded {
  BuildInfo info;
  const Library& library;
};

// Another process may evict the entry between the lookup and dlopen. Its bytes are still in memory
// then, and a copy is loaded.
Loaded LoadEvenIfEvicted(const cache::Module& module, const Plan& plan) {
  const auto load_from = [&](const std::string& path) {
    Artifact artifact = Unpack(module, plan.options);
    artifact.info.path = path;
    const Library& library = Load(artifact, plan);
    return Loaded{std::move(artifact.info), library};
  };
  try {
    return load_from(module.path);
  } catch (const LoadRefused&) {
    throw;
  } catch (const Error&) {
    if (cache::StampOf(module.path)) throw;
    return load_from(cache::Restore(module.entry));
  }
}

}  // namespace

JitModule JitModule::Compile(const CompileOptions& options) {
  const Stopwatch stopwatch;
  // The request: sources read, flags translated, targets and toolchain chosen.
  Plan plan = MakePlan(options);
  ChooseLaziness(plan);
  // Its key.
  cache::Query query = MakeQuery(plan, KeyOf(plan.request));
  // The loop repeats only after a hit that this machine cannot load.
  while (true) {
    // Get the module from the cache, or build it and put it there.
    cache::Answer answer = FindModule(plan, query, cache::OnMiss::kClaim);
    Built built;
    if (!answer.module) {
      built = BuildModule(plan, query, answer);
      answer.module = cache::Put(query, answer, std::move(built.entry));
    }
    // Load it.
    const cache::Module& module = *answer.module;
    try {
      Loaded loaded = LoadEvenIfEvicted(module, plan);
      return {Finish(std::move(loaded.info), module, built.notes, options, stopwatch),
              loaded.library};
    } catch (const LoadRefused&) {
      throw;
    } catch (const Error& error) {
      if (!module.is_hit()) {
        // The rebuilt entry does not load either. Unless it is removed, each request would leave
        // another unusable entry.
        if (!query.rejected.empty()) module.store.Remove(module.path);
        throw;
      }
      // A build on this machine would link against this machine's libraries, and so may load.
      query.rejected[module.path] = {
          "cannot run here",
          std::string("this machine cannot run the cached entry: ") + error.what()};
    }
  }
}

BuildInfo JitModule::Build(const CompileOptions& options) {
  const Stopwatch stopwatch;
  const Plan plan = MakePlan(options);
  const Obtained obtained = GetOrBuild(plan, MakeQuery(plan, KeyOf(plan.request)));
  BuildInfo info = FinishUnloaded(obtained, options, stopwatch);
  if (options.dialect.stands_in) info.headers = ListHeaders(obtained.module, plan);
  return info;
}

const Export& JitModule::GetExport(const std::string& name) const { return library_->Find(name); }

const std::map<std::string, std::string>& JitModule::left_out() const {
  return library_->interface().unbound;
}

bool JitModule::is_helper(const std::string& name) const {
  return library_->interface().helpers.contains(name);
}

std::vector<std::string> JitModule::names() const {
  std::vector<std::string> names;
  for (const Export& exported : library_->exports()) names.push_back(exported.signature.name);
  return names;
}

}  // namespace hotjit

#include <hotjit/jit_module.h>

#include "src/jit/artifact.h"
#include "src/jit/build_module.h"
#include "src/jit/find_module.h"
#include "src/jit/lazy/eager_twin.h"
#include "src/jit/loading/load_module.h"
#include "src/jit/request/debug_sources.h"
#include "src/jit/variants/recipe.h"
#include "src/runtime/library.h"
#include "src/runtime/shared_object.h"

namespace hotjit {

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
              loaded.library, KeepRecipe(plan, module)};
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
  WriteDebugSources(obtained.module.store, plan.request);
  BuildInfo info = FinishUnloaded(obtained, options, stopwatch);
  if (options.dialect.stands_in) info.headers = ListHeaders(obtained.module, plan);
  return info;
}

const Export& JitModule::GetExport(const std::string& name) const {
  return name.find('<') == std::string::npos ? library_->Find(name) : *Instantiate({name}).function;
}

const std::vector<Template>& JitModule::templates() const {
  return library_->interface().templates;
}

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

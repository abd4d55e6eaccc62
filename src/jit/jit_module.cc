#include <hotjit/jit_module.h>

#include "src/jit/artifact.h"
#include "src/jit/build_module.h"
#include "src/jit/find_module.h"
#include "src/jit/lazy/eager_twin.h"
#include "src/jit/loading/load_module.h"
#include "src/jit/module_file/open.h"
#include "src/jit/module_file/save.h"
#include "src/jit/module_log.h"
#include "src/jit/request/debug_sources.h"
#include "src/jit/variants/recipe.h"
#include "src/runtime/library.h"
#include "src/runtime/shared_object.h"
#include "src/support/process_mutex.h"

namespace hotjit {

JitModule JitModule::Compile(const CompileOptions& options) {
  const Stopwatch stopwatch;
  std::string why_not_prebuilt;
  if (!options.prebuilt.empty()) {
    std::variant<Opened, std::string> outcome = OpenPrebuilt(options);
    if (auto* opened = std::get_if<Opened>(&outcome))
      return {std::move(opened->loaded.info), opened->loaded.library, std::move(opened->recipe)};
    why_not_prebuilt = std::move(std::get<std::string>(outcome));
    Tell(options, "prebuilt", why_not_prebuilt);
  }
  // The request: sources read, flags translated, targets and toolchain chosen.
  Plan plan = MakePlan(options, std::move(why_not_prebuilt));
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
    cache::Module& module = *answer.module;
    try {
      Loaded loaded = LoadEvenIfEvicted(module, plan);
      auto recipe = KeepRecipe(plan, module.entry.manifest.inputs);
      return {Finish(std::move(loaded.info), std::move(module), built.notes, options, stopwatch),
              loaded.library, std::move(recipe)};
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
      Reject(module, error.what(), query);
    }
  }
}

BuildInfo JitModule::Build(const CompileOptions& options) {
  const Stopwatch stopwatch;
  const Plan plan = MakePlan(options);
  Obtained obtained = GetOrBuild(plan, MakeQuery(plan, KeyOf(plan.request)));
  WriteDebugSources(obtained.module.store, plan.request);
  std::vector<std::string> headers;
  if (options.dialect.stands_in) headers = ListHeaders(obtained.module, plan);
  BuildInfo info = FinishUnloaded(std::move(obtained), options, stopwatch);
  info.headers = std::move(headers);
  return info;
}

BuildInfo JitModule::BuildFile(const CompileOptions& options, const std::string& file,
                               const std::vector<Variant>& variants) {
  const Stopwatch stopwatch;
  Plan plan = MakePlan(options);
  Obtained obtained = GetOrBuild(plan, MakeQuery(plan, KeyOf(plan.request)));
  const cache::Entry& entry = obtained.module.entry;
  const std::shared_ptr<ModuleRecipe> recipe = KeepRecipe(plan, entry.manifest.inputs);
  recipe->options.check_interrupt = options.check_interrupt;
  SaveModule(file, *recipe, entry, BuildForFile(*recipe, entry, variants), "");
  return FinishUnloaded(std::move(obtained), options, stopwatch);
}

JitModule JitModule::Load(const std::string& file, const CompileOptions& here) {
  Opened opened = OpenModuleFile(file, here);
  return {std::move(opened.loaded.info), opened.loaded.library, std::move(opened.recipe)};
}

void JitModule::Save(const std::string& file, const std::string& annotation) const {
  std::unique_lock lock(ProcessMutex());
  const History history = HistoryOf(*library_);
  lock.unlock();
  const BuildInfo whole =
      info_.is_lazy ? BuildEagerTwin(cache::Encode(*info_.entry)).value() : info_;
  SaveModule(file, *recipe_, *whole.entry, history, annotation);
}

std::string JitModule::annotation() const {
  return recipe_->file ? recipe_->file->contents.annotation : "";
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

// JitModule's variants: finding, building and loading them.
#include <hotjit/jit_module.h>

#include <map>

#include "src/jit/artifact.h"
#include "src/jit/batch/batch.h"
#include "src/jit/loading/load_module.h"
#include "src/jit/module_file/open.h"
#include "src/jit/module_file/relocation.h"
#include "src/jit/variants/history.h"
#include "src/jit/variants/names.h"
#include "src/jit/variants/recipe.h"
#include "src/jit/variants/variables.h"
#include "src/runtime/library.h"
#include "src/support/process_mutex.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// A module's variants that have the same macros. With none, the module itself is among them.
struct Family {
  std::map<std::string, const Instance*> by_name;
  // Two names may stand for one function, as "f<half>" and "f<__half, 256>" do.
  std::map<std::string, Instance> by_symbol;
  VariableUses variables;
};

// The process's mutex guards it.
Family& FamilyOf(const Library& module, const std::vector<std::string>& macros) {
  static auto* const kFamilies =
      new std::map<std::pair<const Library*, std::vector<std::string>>, Family>;
  return (*kFamilies)[{&module, macros}];
}

const Export* FindListed(const Library& module, const std::string& name) {
  const std::string wanted = WithoutSpaces(name);
  for (const Export& listed : module.exports()) {
    if (WithoutSpaces(listed.signature.name) == wanted) return &listed;
  }
  return nullptr;
}

// Throws Error if the module has neither such a function nor such a template.
Plan PlanOf(const Library& module, const ModuleRecipe& recipe, Variant variant,
            const CompileOptions& options) {
  if (const Export* listed = FindListed(module, variant.name)) {
    variant.name = listed->signature.name;
    return PlanVariant(recipe, variant, nullptr, options);
  }
  const Template* source = FindTemplate(module.interface().templates, variant.name);
  if (source == nullptr) module.Find(variant.name);
  return PlanVariant(recipe, variant, source, options);
}

// A variant's library, from the module's file or else from the cache. It is not yet loaded, since
// another library may have the same function.
class Candidate {
 public:
  Candidate(const Library& module, const ModuleRecipe& recipe, const Variant& variant,
            const CompileOptions& options)
      : recipe_(recipe), options_(options) {
    const SavedVariant* saved = FindSavedVariant(recipe, module.interface(), variant);
    if (saved != nullptr) {
      library_ = recipe.file->libraries[saved->library];
    } else {
      const Plan& plan = plan_.emplace(PlanOf(module, recipe, variant, options));
      obtained_ = GetOrBuild(plan, MakeQuery(plan, KeyOf(plan.request)));
      RequireSameInputs(recipe, plan);
      library_ = {std::make_shared<cache::Entry>(obtained_->module.entry),
                  PlacesOf(recipe.request)};
    }
    interface_ = Deserialize<Description>(library_.entry->description).interface;
    symbol_ = saved == nullptr ? interface_.bindings.at(0).symbol : saved->symbol;
  }

  const Interface& interface() const { return interface_; }
  const std::string& symbol() const { return symbol_; }
  MadeVariant made() const { return {library_, symbol_}; }

  Loaded Load(const Stopwatch& stopwatch) const {
    if (!obtained_) return LoadSaved(recipe_, library_, options_, stopwatch);
    Loaded loaded = LoadEvenIfEvicted(obtained_->module, *plan_);
    loaded.info.entry = library_.entry;
    loaded.info =
        Finish(std::move(loaded.info), obtained_->module, obtained_->notes, options_, stopwatch);
    return loaded;
  }

 private:
  const ModuleRecipe& recipe_;
  const CompileOptions& options_;
  std::optional<Plan> plan_;
  std::optional<Obtained> obtained_;
  SavedLibrary library_;
  Interface interface_;
  std::string symbol_;
};

}  // namespace

const Instance& JitModule::Instantiate(const Variant& variant,
                                       const std::function<void()>& check_interrupt) const {
  const Stopwatch stopwatch;
  std::unique_lock lock(ProcessMutex());
  Family& family = FamilyOf(*library_, variant.macros);
  const auto remember = [&](const std::string& symbol, const Export& function,
                            const BuildInfo& info) -> const Instance& {
    const Instance& instance =
        family.by_symbol.try_emplace(symbol, Instance{&function, info}).first->second;
    return *(family.by_name[variant.name] = &instance);
  };
  if (const auto known = family.by_name.find(variant.name); known != family.by_name.end())
    return *known->second;
  if (const Export* listed = variant.macros.empty() ? FindListed(*library_, variant.name) : nullptr)
    return remember(listed->signature.name, *listed, info_);
  lock.unlock();

  CompileOptions options = recipe_->options;
  options.check_interrupt = check_interrupt;
  const Candidate candidate(*library_, *recipe_, variant, options);
  const std::string& symbol = candidate.symbol();
  const auto keep = [&](const Export& function, const BuildInfo& info) -> const Instance& {
    HistoryOf(*library_).variants[{variant.name, variant.macros}] = candidate.made();
    return remember(symbol, function, info);
  };

  lock.lock();
  if (const Export* listed = variant.macros.empty() ? library_->FindSymbol(symbol) : nullptr)
    return keep(*listed, info_);
  if (const auto twin = family.by_symbol.find(symbol); twin != family.by_symbol.end())
    return keep(*twin->second.function, twin->second.info);
  family.variables.Claim(variant, candidate.interface());
  lock.unlock();

  const Loaded loaded = candidate.Load(stopwatch);
  lock.lock();
  return keep(loaded.library.exports().at(0), loaded.info);
}

std::vector<std::optional<CompileError>> JitModule::BuildVariants(
    const std::vector<Variant>& variants, const BatchOptions& batch) const {
  std::vector<size_t> unbuilt;
  for (size_t i = 0; i < variants.size(); ++i) {
    if (FindSavedVariant(*recipe_, library_->interface(), variants[i]) != nullptr) continue;
    const std::lock_guard lock(ProcessMutex());
    const bool is_listed =
        variants[i].macros.empty() && FindListed(*library_, variants[i].name) != nullptr;
    if (!is_listed && !FamilyOf(*library_, variants[i].macros).by_name.contains(variants[i].name))
      unbuilt.push_back(i);
  }
  const std::vector<BuildResult> results =
      BuildPlanned(std::vector(unbuilt.size(), recipe_->options), batch,
                   [&](size_t index, const CompileOptions& options) {
                     return PlanOf(*library_, *recipe_, variants[unbuilt[index]], options);
                   });
  std::vector<std::optional<CompileError>> errors(variants.size());
  const bool has_failed = std::ranges::any_of(
      results, [](const BuildResult& each) { return std::holds_alternative<CompileError>(each); });
  const bool lacks_variants =
      has_failed &&
      (!recipe_->has_sources() || !PlanFor(recipe_->request, recipe_->options).can_build());
  const std::lock_guard lock(ProcessMutex());
  HistoryOf(*library_).lacks_variants |= lacks_variants;
  for (size_t i = 0; i < results.size(); ++i) {
    const Variant& variant = variants[unbuilt[i]];
    if (const auto* error = std::get_if<CompileError>(&results[i])) {
      errors[unbuilt[i]] = *error;
    } else {
      HistoryOf(*library_).variants.try_emplace({variant.name, variant.macros});
    }
  }
  return errors;
}

}  // namespace hotjit

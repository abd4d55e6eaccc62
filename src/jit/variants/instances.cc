// JitModule's variants: building them, and keeping each of a module's variables in one library.
#include <hotjit/jit_module.h>

#include <map>

#include "src/jit/artifact.h"
#include "src/jit/batch/batch.h"
#include "src/jit/loading/load_module.h"
#include "src/jit/variants/recipe.h"
#include "src/runtime/library.h"
#include "src/support/process_mutex.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// A module's variants that have the same macros. With none, the module itself is among them.
struct Family {
  struct Use {
    std::string symbol;
    std::string name;
    bool may_write;
  };

  std::map<std::string, const Instance*> by_name;
  // Two names may stand for one function, as "f<half>" and "f<__half, 256>" do.
  std::map<std::string, Instance> by_symbol;
  std::multimap<uint64_t, Use> uses;  // by variable
};

// The process's mutex guards it.
Family& FamilyOf(const Library& module, const std::vector<std::string>& macros) {
  static auto* const kFamilies =
      new std::map<std::pair<const Library*, std::vector<std::string>>, Family>;
  return (*kFamilies)[{&module, macros}];
}

std::string WithoutSpaces(std::string name) {
  for (size_t i = name.size(); i-- > 0;) {
    const bool parts_words =
        i > 0 && i + 1 < name.size() && IsWordLetter(name[i - 1]) && IsWordLetter(name[i + 1]);
    if (name[i] == ' ' && !parts_words) name.erase(i, 1);
  }
  return name;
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
  std::string stem = WithoutSpaces(variant.name.substr(0, variant.name.find('<')));
  if (stem.starts_with("::")) stem.erase(0, 2);
  const std::vector<Template>& templates = module.interface().templates;
  const auto source = std::ranges::find(templates, stem, &Template::name);
  if (source == templates.end() || !variant.name.ends_with('>')) module.Find(variant.name);
  return PlanVariant(recipe, variant, &*source, options);
}

[[noreturn]] void RefuseCopy(const Variant& variant, const UsedVariable& variable,
                             const std::string& other_user) {
  const std::string problem = "'" + variant.name +
                              "' would be a library of its own, with a second copy of " +
                              variable.description + ", which " + other_user + " also uses. ";
  throw CompileError(
      problem + (variant.macros.empty()
                     ? "List the instantiations that use it in functions=, as in functions=[\"" +
                           variant.name + "\"]"
                     : "Pass that state as an argument, or make the macros template parameters and "
                       "list the instantiations in functions="));
}

void ClaimVariables(const Variant& variant, const Interface& interface, Family& family) {
  const std::string& symbol = interface.bindings.at(0).symbol;
  for (const UsedVariable& variable : interface.variables) {
    if (variable.is_shared) RefuseCopy(variant, variable, "the module");
    for (auto [next, end] = family.uses.equal_range(variable.id); next != end; ++next) {
      const Family::Use& use = next->second;
      if (use.symbol != symbol && (use.may_write || variable.may_write))
        RefuseCopy(variant, variable, "'" + use.name + "'");
    }
  }
  for (const UsedVariable& variable : interface.variables)
    family.uses.insert({variable.id, {symbol, variant.name, variable.may_write}});
}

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
  const Plan plan = PlanOf(*library_, *recipe_, variant, options);
  const Obtained obtained = GetOrBuild(plan, MakeQuery(plan, KeyOf(plan.request)));
  RequireSameInputs(*recipe_, plan);
  const Interface interface = Unpack(obtained.module, options).description.interface;
  const std::string& symbol = interface.bindings.at(0).symbol;

  lock.lock();
  if (const Export* listed = variant.macros.empty() ? library_->FindSymbol(symbol) : nullptr)
    return remember(symbol, *listed, info_);
  if (const auto twin = family.by_symbol.find(symbol); twin != family.by_symbol.end())
    return remember(symbol, *twin->second.function, twin->second.info);
  ClaimVariables(variant, interface, family);
  lock.unlock();

  Loaded loaded = LoadEvenIfEvicted(obtained.module, plan);
  const BuildInfo info =
      Finish(std::move(loaded.info), obtained.module, obtained.notes, options, stopwatch);
  lock.lock();
  return remember(symbol, loaded.library.exports().at(0), info);
}

std::vector<std::optional<CompileError>> JitModule::BuildVariants(
    const std::vector<Variant>& variants, const BatchOptions& batch) const {
  std::vector<size_t> unbuilt;
  for (size_t i = 0; i < variants.size(); ++i) {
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
  for (size_t i = 0; i < results.size(); ++i) {
    if (const auto* error = std::get_if<CompileError>(&results[i])) errors[unbuilt[i]] = *error;
  }
  return errors;
}

}  // namespace hotjit

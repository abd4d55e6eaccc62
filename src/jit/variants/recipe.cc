#include "src/jit/variants/recipe.h"

#include <set>

#include "src/jit/request/flags/flags.h"
#include "src/jit/request/summary.h"
#include "src/jit/variants/element_types.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

bool IsInSources(const Request& request, std::string_view word) {
  return std::ranges::any_of(request.units, [&](const Unit& unit) {
    return std::ranges::any_of(unit.parts,
                               [&](const NamedText& part) { return HasWord(part.text, word); });
  });
}

// Otherwise a misspelt name would give variants that are all the same.
void RequireMention(const ModuleRecipe& recipe, const Plan& plan, const std::string& macro) {
  const Request& request = recipe.request;
  const auto is_in_flag = [&](const std::string& flag) { return HasWord(flag.substr(2), macro); };
  const auto is_in_file = [&](const cache::FileInput& file) {
    const auto opened =
        cache::InputFile::Open(cache::Expand(file.path, plan.toolchain.environment));
    return file.aspect == cache::Aspect::kContent && (!opened || HasWord(opened->ReadAll(), macro));
  };
  if (macro == "NDEBUG" || IsInSources(request, macro) ||
      std::ranges::any_of(request.cpp_flags.macros, is_in_flag) ||
      std::ranges::any_of(request.gpu_host_flags.macros, is_in_flag) ||
      std::ranges::any_of(recipe.user_inputs.files, is_in_file))
    return;
  throw Error(
      Error::Kind::kValue,
      "'" + macro + "' is no template parameter, and the sources do not mention such a macro");
}

void AddMacro(const std::string& definition, Request& request) {
  RefuseNul("a macro", definition);
  const std::string name = definition.substr(0, definition.find('='));
  if (name.empty() || !std::ranges::all_of(name, IsWordLetter) ||
      definition.find_first_of("\r\n") != std::string::npos)
    throw Error(Error::Kind::kValue,
                "expected a macro as one line of the form NAME=value, got '" + definition + "'");
  request.variant.macros.push_back(name);
  for (HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags})
    Append(flags->macros, {"-U" + name, "-D" + definition});
}

// A template may be given a float16 tensor although its source has never heard of __half. In front
// of the source, the header is always precompiled. But a source that includes such headers itself
// may first define macros for them, so there it goes last.
void IncludeElementTypes(const ModuleRecipe& recipe, const std::string& language, Unit& unit,
                         Request& request) {
  const std::string& name = request.variant.name;
  for (const ElementType& type : ElementTypesOf(language)) {
    const bool is_named =
        HasWord(name, type.spelling) || (type.alias != nullptr && HasWord(name, type.alias) &&
                                         !IsInSources(recipe.request, type.alias));
    if (!is_named || type.header == nullptr) continue;
    if (unit.language == Language::kGpu && !recipe.has_element_headers) {
      request.gpu_host_flags.forced_includes.emplace_back(type.header);
    } else {
      unit.parts.push_back({kPartOfVariant, std::string("#include <") + type.header + ">\n"});
    }
  }
}

bool HasElementHeaders(const Request& request, const cache::Inputs& inputs) {
  if (request.backend == Backend::kNone) return false;
  const std::vector<ElementType> types =
      ElementTypesOf(request.backend == Backend::kCuda ? "cuda" : "hip");
  return std::ranges::any_of(types, [&](const ElementType& type) {
    const std::string_view header = type.header == nullptr ? "" : type.header;
    return header.ends_with(".h") &&
           std::ranges::any_of(inputs.files, [&](const cache::FileInput& file) {
             return file.path.ends_with(header);
           });
  });
}

// The sources of a module file may have other names now. A cached entry may have come from another
// folder of packages, so the longest common ending decides.
size_t FindUnitOf(const Template& source, const ModuleRecipe& recipe) {
  std::vector<std::string> names;
  names.reserve(recipe.request.units.size());
  for (const Unit& unit : recipe.request.units) names.push_back(unit.name());
  if (recipe.file) names = ListUnder(recipe.file->contents.request, heading::kSources);
  const auto common_ending = [&](const std::string& name) {
    return std::mismatch(name.rbegin(), name.rend(), source.unit.rbegin(), source.unit.rend())
               .first -
           name.rbegin();
  };
  return std::ranges::max_element(names, {}, common_ending) - names.begin();
}

[[noreturn]] void RefuseUnsaved(const ModuleFile& file, const Variant& variant) {
  const auto spell = [](const std::string& name, const std::vector<std::string>& macros) {
    return "'" + name + "'" + (macros.empty() ? "" : " with " + Join(macros, " "));
  };
  const auto stem_of = [](const std::string& name) { return name.substr(0, name.find('<')); };
  constexpr size_t kMostNamed = 8;
  std::vector<std::string> held;
  std::set<std::pair<std::string, size_t>> seen;
  for (const auto& [name, saved] : file.contents.variants) {
    if (stem_of(name.first) == stem_of(variant.name) && held.size() <= kMostNamed &&
        seen.emplace(saved.symbol, saved.library).second)
      held.push_back(held.size() == kMostNamed ? "more" : spell(name.first, name.second));
  }
  throw CompileError("'" + file.path + "' does not hold " + spell(variant.name, variant.macros) +
                     (held.empty() ? "" : ", but only " + Join(held, ", ")) +
                     ". Use it once before the module is saved, or load the sources with "
                     "prebuilt= so that it can be compiled");
}

}  // namespace

// The module's key does not cover its headers, so their content joins it here.
std::string KeyOfChoice(const ModuleRecipe& recipe, const std::string& question) {
  cache::KeyBuilder key;
  key.Add("choice", question);
  if (!recipe.has_sources()) return key.Add("module file", recipe.file->identity).Finish();
  key.Add("module", KeyOf(recipe.request));
  for (const cache::FileInput& file : recipe.user_inputs.files)
    key.Add("input", file.content.Hex());
  return key.Finish();
}

std::string FingerprintOf(const ModuleRecipe& recipe) {
  return recipe.has_sources() ? KeyOfChoice(recipe, "") : recipe.file->contents.fingerprint;
}

std::shared_ptr<ModuleRecipe> KeepRecipe(Plan& plan, const cache::Inputs& inputs) {
  auto recipe = std::make_shared<ModuleRecipe>();
  recipe->options.name = plan.options.name;
  recipe->options.verbose = plan.options.verbose;
  recipe->options.package_directories = plan.options.package_directories;
  recipe->request = std::move(plan.request);
  recipe->request.switches.lazy_kernels = false;
  recipe->has_element_headers = HasElementHeaders(recipe->request, inputs);
  // A hit pays for this, so each run of files in one folder is judged once.
  std::optional<std::string_view> folder;
  bool is_users = false;
  for (const cache::FileInput& file : inputs.files) {
    const std::string_view parent = std::string_view(file.path).substr(0, file.path.rfind('/'));
    if (std::exchange(folder, parent) != parent) is_users = !cache::IsToolchainPath(file.path);
    if (is_users) recipe->user_inputs.files.push_back(file);
  }
  for (const cache::AbsentInputs& absent : inputs.absent) {
    if (!cache::IsToolchainPath(absent.directory + "/"))
      recipe->user_inputs.absent.push_back(absent);
  }
  return recipe;
}

Plan PlanVariant(const ModuleRecipe& recipe, const Variant& variant, const Template* source,
                 const CompileOptions& options) {
  CheckFunctionName(variant.name);
  if (!recipe.has_sources()) RefuseUnsaved(*recipe.file, variant);
  Request request = recipe.request;
  request.switches.is_variant = true;
  request.variant.name = variant.name;
  for (const std::string& definition : variant.macros) AddMacro(definition, request);
  SettleHostFlags(request);
  if (source != nullptr) {
    Unit& unit = request.units.at(FindUnitOf(*source, recipe));
    request.variant.unit = unit.name();
    IncludeElementTypes(recipe, source->language, unit, request);
  }
  Plan plan = PlanFor(std::move(request), options);
  RequireSameInputs(recipe, plan);
  for (const std::string& macro : plan.request.variant.macros) RequireMention(recipe, plan, macro);
  return plan;
}

void RequireSameInputs(const ModuleRecipe& recipe, const Plan& plan) {
  const cache::Scope scope =
      plan.can_build() ? cache::Scope::kEverything : cache::Scope::kPresentUserFiles;
  cache::Inputs inputs = recipe.user_inputs;
  inputs.tools = plan.toolchain.environment.tools;
  if (const auto change = cache::FindChange(inputs, plan.toolchain.environment, scope)) {
    throw CompileError("cannot build '" + plan.request.variant.name +
                       "' as a part of its module, because " + change->reason +
                       ". Load the module again");
  }
}

}  // namespace hotjit

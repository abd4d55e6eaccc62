#include "src/jit/module_file/open.h"

#include "cache/digest.h"
#include "src/jit/artifact.h"
#include "src/jit/loading/moved_libraries.h"
#include "src/jit/module_file/hardware.h"
#include "src/jit/module_file/relocation.h"
#include "src/jit/module_log.h"
#include "src/jit/request/flags/gpu_choice.h"
#include "src/jit/request/summary.h"
#include "src/jit/variants/names.h"
#include "src/runtime/shared_object.h"
#include "src/support/log.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// Without the words that every LoadError starts with.
std::string ReasonOf(const std::runtime_error& error) {
  const std::string start = LoadError("").what();
  const std::string message = error.what();
  return message.starts_with(start) ? message.substr(start.size()) : message;
}

Description DescriptionOf(const SavedLibrary& library) {
  return Deserialize<Description>(library.entry->description);
}

// A package may carry a library beside its module file, or depend on another package that has it.
std::string FindNearFile(const std::string& path, const ModuleRecipe& recipe, const Places& then) {
  std::vector<std::string> places = {cache::ParentOf(recipe.file->path) +
                                     path.substr(path.rfind('/'))};
  for (const std::string& directory : recipe.options.package_directories) {
    if (!then.packages.empty() && cache::IsUnder(path, then.packages))
      places.push_back(AbsolutePath(directory) + path.substr(then.packages.size()));
  }
  const auto found =
      std::ranges::find_if(places, [](auto& place) { return cache::StampOf(place).has_value(); });
  return found == places.end() ? path : *found;
}

// dlopen needs a file that starts with the library. Each key gives a library with variables and
// variants of its own, so two module files, or two requests that one file serves, get two keys.
cache::Module CopyIntoCache(const ModuleRecipe& recipe, const SavedLibrary& library) {
  cache::Entry entry = *library.entry;
  std::optional<Relocation> relocation;
  FollowLibraries(entry, [&](const std::string& path) {
    if (!recipe.has_sources()) return FindNearFile(path, recipe, library.places);
    if (!relocation) relocation.emplace(library, recipe.request);
    return relocation->Follow(path);
  });
  cache::KeyBuilder key;
  key.Add("module file", recipe.file->identity).Add("library", entry.manifest.key);
  key.Add("as moved", cache::Digest::OfJoined({entry.payload, entry.description}).Hex());
  key.Add("request", recipe.has_sources() ? KeyOf(recipe.request) : "");
  return cache::KeepCopy(key.Finish(), entry);
}

std::optional<std::string> FindOtherOptions(const ModuleFile& file, const Plan& plan) {
  cache::Facts stored = file.contents.request;
  cache::Facts wanted = SummarizeWithoutPaths(plan.request);
  const bool has_same_targets =
      ListUnder(stored, heading::kTargets) == ListUnder(wanted, heading::kTargets);
  stored[heading::kTargets] = wanted[heading::kTargets];
  if (stored[heading::kSources].size() == wanted[heading::kSources].size())
    stored[heading::kSources] = wanted[heading::kSources];
  std::erase_if(stored[heading::kVirtualArchs], [&](const std::string& pair) {
    return std::ranges::count(plan.request.targets, pair.substr(0, pair.find('='))) == 0;
  });
  std::vector<std::string> differences = ListDifferences(stored, wanted);
  const SavedLibrary& library = file.libraries[0];
  if (auto target =
          has_same_targets ? std::nullopt : FindUncoveredTarget(DescriptionOf(library), plan))
    differences.push_back(std::move(*target));
  return differences.empty() ? std::nullopt : std::optional(Join(differences, ", and "));
}

// Only a file that is loaded alone needs this. Otherwise a build would give the same code.
void RequireFitHardware(const Description& description, const CompileOptions& options) {
  if (const auto unfit = FindUnfitHardware(description, options.package_directories))
    throw LoadError(*unfit);
}

Opened OpenWith(std::shared_ptr<ModuleRecipe> recipe, ModuleFile file,
                const CompileOptions& options, const Stopwatch& stopwatch) {
  recipe->has_element_headers = file.contents.has_element_headers;
  recipe->file = std::make_shared<const ModuleFile>(std::move(file));
  Loaded loaded = LoadSaved(*recipe, recipe->file->libraries[0], options, stopwatch);
  return {std::move(loaded), std::move(recipe)};
}

// A machine that shows no GPU, and names no target, needs none covered.
Plan PlanForPrebuilt(const CompileOptions& options, const ModuleFile& file, CompileOptions& spare) {
  try {
    return MakePlan(options);
  } catch (const NoTargetError&) {
    spare = options;
    spare.arch = DescriptionOf(file.libraries[0]).interface.targets;
    return MakePlan(spare);
  }
}

}  // namespace

Loaded LoadSaved(const ModuleRecipe& recipe, const SavedLibrary& library,
                 const CompileOptions& options, const Stopwatch& stopwatch) {
  if (!recipe.has_sources()) RequireFitHardware(DescriptionOf(library), options);
  cache::Module module = CopyIntoCache(recipe, library);
  Loaded loaded = LoadEvenIfEvicted(module, PlanFor(recipe.request, options));
  Tell(options, loaded.info.key, "taken from '" + recipe.file->path + "'");
  return {Finish(std::move(loaded.info), std::move(module), {}, options, stopwatch),
          loaded.library};
}

Opened OpenModuleFile(const std::string& path, const CompileOptions& here) {
  const Stopwatch stopwatch;
  ModuleFile file = ReadModuleFile(path);
  const std::string refusal = "this machine cannot run '" + file.path + "': ";
  auto recipe = std::make_shared<ModuleRecipe>();
  recipe->options.name = file.libraries[0].entry->manifest.name;
  recipe->options.verbose = here.verbose;
  recipe->options.package_directories = here.package_directories;
  const std::vector<std::string>& settings = ListUnder(file.contents.request, heading::kSettings);
  for (const Backend backend : {Backend::kCuda, Backend::kHip}) {
    if (std::ranges::count(settings, SettingOf(backend)) > 0) recipe->request.backend = backend;
  }
  try {
    return OpenWith(recipe, std::move(file), recipe->options, stopwatch);
  } catch (const LoadRefused&) {
    throw;
  } catch (const Error& error) {
    throw LoadError(refusal + ReasonOf(error));
  }
}

std::variant<Opened, std::string> OpenPrebuilt(const CompileOptions& options) {
  const Stopwatch stopwatch;
  RefuseNul("prebuilt", options.prebuilt);
  const std::string unused = "the prebuilt module is not used: ";
  ModuleFile file;
  try {
    file = ReadModuleFile(options.prebuilt);
  } catch (const std::runtime_error& error) {
    // A project's checkout has no such file until it is packaged.
    if (cache::StampOf(options.prebuilt)) Warn(unused + ReasonOf(error));
    return unused + ReasonOf(error);
  }
  CompileOptions spare;
  Plan plan = PlanForPrebuilt(options, file, spare);
  if (plan.refusal) throw CompileError(*plan.refusal);
  const std::string unfit = "the prebuilt '" + file.path + "' is not used: ";
  if (const auto differences = FindOtherOptions(file, plan)) return unfit + *differences;
  Relocation relocation(file.libraries[0], plan.request);
  if (const auto change = relocation.FindChange()) return unfit + *change;
  const cache::Inputs inputs = relocation.Inputs();
  try {
    return OpenWith(KeepRecipe(plan, inputs), std::move(file), options, stopwatch);
  } catch (const LoadRefused&) {
    throw;
  } catch (const Error& error) {
    return unfit + "this machine cannot run it: " + ReasonOf(error);
  }
}

const SavedVariant* FindSavedVariant(const ModuleRecipe& recipe, const Interface& module,
                                     const Variant& variant) {
  if (!recipe.file) return nullptr;
  const auto& variants = recipe.file->contents.variants;
  auto found = variants.find({WithoutSpaces(variant.name), variant.macros});
  const Template* source = FindTemplate(module.templates, variant.name);
  if (found == variants.end() && source != nullptr)
    found = variants.find({SpellNameInFull(variant, *source), variant.macros});
  if (found == variants.end()) return nullptr;
  const SavedVariant& saved = found->second;
  if (!recipe.has_sources() || saved.library == 0) return &saved;
  // Its macros may have made it read other headers, and a later process may have added it for
  // fewer targets.
  const SavedLibrary& library = recipe.file->libraries[saved.library];
  const bool has_modules_targets = DescriptionOf(library).interface.targets == module.targets;
  if (Relocation(library, recipe.request).FindChange()) return nullptr;
  if (has_modules_targets) return &saved;
  const Plan plan = PlanFor(recipe.request, recipe.options);
  return FindUncoveredTarget(DescriptionOf(library), plan) ? nullptr : &saved;
}

}  // namespace hotjit

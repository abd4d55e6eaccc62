#include "src/jit/module_file/open.h"

#include "cache/digest.h"
#include "src/jit/artifact.h"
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

// dlopen needs a file that starts with the library. The key is one that no request has, since the
// entry has lost its inputs. It covers the sources, because two modules that have only templates
// may have equal libraries, and must not share their instantiations.
cache::Module CopyIntoCache(const ModuleFile& file, const cache::Entry& saved) {
  cache::Query query;
  query.key = cache::KeyBuilder()
                  .Add("module file", file.contents.fingerprint)
                  .Add("of", saved.manifest.key)
                  .Add("library", cache::Digest::OfJoined({saved.payload, saved.description}).Hex())
                  .Finish();
  query.can_build = query.uses_remote = false;
  if (cache::Answer answer = cache::Get(query, cache::OnMiss::kReturn); answer.module)
    return std::move(*answer.module);
  cache::Entry entry = saved;
  entry.manifest.key = query.key;
  entry.manifest.inputs = {};
  return cache::PutForeign(query, cache::Encode(entry), entry.manifest, {}, std::nullopt);
}

// A package may carry such a library beside its module file, or depend on another that has it.
std::string FindMovedLibrary(const std::string& linked_path, const ModuleRecipe& recipe,
                             const SavedLibrary& library) {
  std::vector<std::string> paths;
  if (recipe.has_sources()) {
    paths = Counterparts(linked_path, library.places, PlacesOf(recipe.request));
  } else {
    paths.push_back(cache::ParentOf(recipe.file->path) +
                    linked_path.substr(linked_path.rfind('/')));
    const std::string& packages = library.places.packages;
    for (const std::string& directory : recipe.options.package_directories) {
      if (!packages.empty() && cache::IsUnder(linked_path, packages))
        paths.push_back(AbsolutePath(directory) + linked_path.substr(packages.size()));
    }
  }
  const auto found =
      std::ranges::find_if(paths, [](auto& path) { return cache::StampOf(path).has_value(); });
  return found == paths.end() ? linked_path : *found;
}

std::optional<std::string> FindChangedInput(const SavedLibrary& library, const Places& now) {
  const std::optional<cache::Miss> change = cache::FindChange(RelocateInputs(library, now), {});
  return change ? std::optional(change->reason) : std::nullopt;
}

// A string and a file may have the same text, but they do not look for headers in the same folder.
bool MixesUpHeaders(const SavedLibrary& library, const Places& now) {
  const auto is_string = [](const std::string& root) { return root.empty(); };
  return !library.entry->manifest.inputs.files.empty() &&
         !std::ranges::equal(library.places.roots, now.roots, {}, is_string, is_string);
}

std::optional<std::string> FindUnservedPart(const ModuleFile& file, const Plan& plan) {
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
  if (!differences.empty()) return Join(differences, ", and ");
  const Places places = PlacesOf(plan.request);
  if (MixesUpHeaders(library, places))
    return "a source that was a file is now a string, or the reverse, and may find other headers";
  return FindChangedInput(library, places);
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
  cache::Module module = CopyIntoCache(*recipe.file, *library.entry);
  Loaded loaded = LoadEvenIfEvicted(module, PlanFor(recipe.request, options), [&](auto& path) {
    return FindMovedLibrary(path, recipe, library);
  });
  Tell(options, loaded.info.key, "taken from '" + recipe.file->path + "'");
  return {Finish(std::move(loaded.info), std::move(module), {}, options, stopwatch),
          loaded.library};
}

Opened OpenModuleFile(const std::string& path, const CompileOptions& here) {
  const Stopwatch stopwatch;
  ModuleFile file = ReadModuleFile(path);
  const std::string refusal = "this machine cannot run '" + file.path + "': ";
  const Description description = DescriptionOf(file.libraries[0]);
  if (const auto unfit = FindUnfitHardware(description, here.package_directories))
    throw LoadError(refusal + *unfit);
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
  if (const auto part = FindUnservedPart(file, plan)) return unfit + *part;
  const cache::Inputs inputs = RelocateInputs(file.libraries[0], PlacesOf(plan.request));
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
    found = variants.find({SpellNameInFull(variant.name, *source), variant.macros});
  if (found == variants.end()) return nullptr;
  const SavedVariant& saved = found->second;
  if (!recipe.has_sources() || saved.library == 0) return &saved;
  // Its macros may have made it read other headers, and a later process may have added it for
  // fewer targets.
  const SavedLibrary& library = recipe.file->libraries[saved.library];
  const bool has_modules_targets = DescriptionOf(library).interface.targets == module.targets;
  if (FindChangedInput(library, PlacesOf(recipe.request))) return nullptr;
  if (has_modules_targets) return &saved;
  const Plan plan = PlanFor(recipe.request, recipe.options);
  return FindUncoveredTarget(DescriptionOf(library), plan) ? nullptr : &saved;
}

}  // namespace hotjit

#include "src/jit/module_file/save.h"

#include "src/jit/build_module.h"
#include "src/jit/module_file/relocation.h"
#include "src/jit/variants/names.h"
#include "src/jit/variants/variables.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// Leaves out what shows the sources' text, and what ties the entry to this machine.
SavedLibrary MakeFitToTravel(const cache::Entry& entry, Places places) {
  auto copy = std::make_shared<cache::Entry>();
  const cache::Manifest& manifest = entry.manifest;
  copy->manifest = {manifest.key,           manifest.kind,
                    manifest.name,          manifest.created_ns,
                    manifest.build_seconds, PickUsersInputs(manifest.inputs, places),
                    manifest.request};
  copy->payload = entry.payload;
  auto description = Deserialize<Description>(entry.description);
  description.log.clear();
  copy->description = Serialize(description);
  copy->attachments = Serialize(std::vector<NamedText>());
  return {std::move(copy), std::move(places)};
}

ModuleFile StartFile(const ModuleRecipe& recipe, const cache::Entry& entry) {
  if (recipe.file) return *recipe.file;
  ModuleFile file;
  file.contents.request = SummarizeWithoutPaths(recipe.request);
  file.contents.fingerprint = FingerprintOf(recipe);
  file.contents.has_element_headers = recipe.has_element_headers;
  file.libraries = {MakeFitToTravel(entry, PlacesOf(recipe.request))};
  return file;
}

class VariantTable {
 public:
  explicit VariantTable(ModuleFile& file)
      : file_(file),
        interface_(Deserialize<Description>(file.libraries[0].entry->description).interface) {
    for (const Binding& listed : interface_.bindings) {
      if (!listed.signature.method_of.empty()) continue;
      libraries_[{listed.symbol, {}}] = 0;
      if (listed.signature.name.ends_with('>'))
        Name({WithoutSpaces(listed.signature.name), {}}, {listed.symbol, 0});
    }
    for (const auto& [name, variant] : file.contents.variants)
      libraries_[{variant.symbol, name.second}] = variant.library;
  }

  const Interface& interface() const { return interface_; }

  void Add(const VariantName& name, const MadeVariant& made) {
    const auto& [library, symbol] = made;
    const auto [known, is_new] =
        libraries_.try_emplace({symbol, name.second}, file_.libraries.size());
    if (is_new) file_.libraries.emplace_back();
    // One that is there already was built again if its headers or targets no longer served.
    if (known->second != 0)
      file_.libraries[known->second] = MakeFitToTravel(*library.entry, library.places);
    Name(name, {symbol, known->second});
  }

 private:
  void Name(const VariantName& name, const SavedVariant& variant) {
    file_.contents.variants[name] = variant;
    const Template* source = FindTemplate(interface_.templates, name.first);
    const std::string in_full = source == nullptr ? "" : SpellSymbolInFull(variant.symbol, *source);
    if (!in_full.empty()) file_.contents.variants.try_emplace({in_full, name.second}, variant);
  }

  ModuleFile& file_;
  Interface interface_;
  // By symbol and macros, since several names may stand for one function.
  std::map<std::pair<std::string, std::vector<std::string>>, size_t> libraries_;
};

MadeVariant FetchVariant(const ModuleRecipe& recipe, const Interface& module,
                         const VariantName& name) {
  const auto listed = std::ranges::find(
      module.bindings, WithoutSpaces(name.first),
      [](const Binding& binding) { return WithoutSpaces(binding.signature.name); });
  const bool is_listed = listed != module.bindings.end();
  const Template* source = is_listed ? nullptr : FindTemplate(module.templates, name.first);
  if (!is_listed && source == nullptr) {
    throw Error(Error::Kind::kValue,
                "'" + name.first +
                    "' is no function of the module, and no instantiation of one of its templates");
  }
  const Plan plan =
      PlanVariant(recipe, {is_listed ? listed->signature.name : name.first, name.second}, source,
                  recipe.options);
  cache::Entry entry = GetOrBuild(plan, MakeQuery(plan, KeyOf(plan.request))).module.entry;
  std::string symbol = Deserialize<Description>(entry.description).interface.bindings.at(0).symbol;
  return {{std::make_shared<cache::Entry>(std::move(entry)), PlacesOf(recipe.request)},
          std::move(symbol)};
}

void RequireOtherFile(const std::string& path, const ModuleRecipe& recipe) {
  if (!cache::StampOf(path)) return;
  std::vector<std::string> inputs;
  inputs.reserve(recipe.request.units.size() + recipe.user_inputs.files.size());
  for (const Unit& unit : recipe.request.units) inputs.push_back(unit.path);
  const cache::Environment packages = {{}, {{kPackagesRoot, PackageDirectoryOf(recipe.request)}}};
  for (const cache::FileInput& file : recipe.user_inputs.files)
    inputs.push_back(cache::Expand(file.path, packages));
  for (const std::string& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(input, path, missing))
      throw Error(Error::Kind::kValue,
                  "the module file would replace '" + input + "', which the module is built from");
  }
}

}  // namespace

History BuildForFile(const ModuleRecipe& recipe, const cache::Entry& entry,
                     const std::vector<Variant>& variants) {
  const Interface module = Deserialize<Description>(entry.description).interface;
  History history;
  std::map<std::vector<std::string>, VariableUses> variables;
  for (const Variant& variant : variants) {
    const VariantName name = {variant.name, variant.macros};
    const MadeVariant& made = history.variants[name] = FetchVariant(recipe, module, name);
    if (!variant.macros.empty() ||
        std::ranges::count(module.bindings, made.symbol, &Binding::symbol) == 0)
      variables[variant.macros].Claim(
          variant, Deserialize<Description>(made.library.entry->description).interface);
  }
  return history;
}

void SaveModule(const std::string& path, const ModuleRecipe& recipe, const cache::Entry& entry,
                const History& history, const std::string& annotation) {
  if (!recipe.request.is_native())
    throw Error(Error::Kind::kValue, "a drop-in's module cannot be saved as a module file");
  RefuseNul("the module file's path", path);
  RequireOtherFile(path, recipe);
  ModuleFile file = StartFile(recipe, entry);
  file.path = path;
  file.contents.annotation = annotation;
  for (const auto& [question, choice] : history.choices) file.contents.choices[question] = choice;
  VariantTable table(file);
  for (const auto& [name, made] : history.variants) {
    if (!made.library.entry && !recipe.has_sources()) continue;
    table.Add({WithoutSpaces(name.first), name.second},
              made.library.entry ? made : FetchVariant(recipe, table.interface(), name));
  }
  WriteModuleFile(file);
}

}  // namespace hotjit

#include "src/jit/module_file/save.h"

#include "src/jit/build_module.h"
#include "src/jit/module_file/relocation.h"
#include "src/jit/variants/names.h"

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
  const Plan plan =
      PlanVariant(recipe, {is_listed ? listed->signature.name : name.first, name.second},
                  is_listed ? nullptr : FindTemplate(module.templates, name.first), recipe.options);
  cache::Entry entry = GetOrBuild(plan, MakeQuery(plan, KeyOf(plan.request))).module.entry;
  std::string symbol = Deserialize<Description>(entry.description).interface.bindings.at(0).symbol;
  return {{std::make_shared<cache::Entry>(std::move(entry)), PlacesOf(recipe.request)},
          std::move(symbol)};
}

}  // namespace

void SaveModule(const std::string& path, const ModuleRecipe& recipe, const cache::Entry& entry,
                const History& history, const std::string& annotation) {
  if (!recipe.request.is_native())
    throw Error(Error::Kind::kValue, "a drop-in's module cannot be saved as a module file");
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

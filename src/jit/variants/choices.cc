// An autotuner's choices, as entries of the cache.
#include <hotjit/jit_module.h>

#include "cache/settings.h"
#include "cache/store.h"
#include "src/jit/variants/history.h"
#include "src/jit/variants/recipe.h"
#include "src/support/log.h"
#include "src/support/process_mutex.h"

namespace hotjit {
namespace {

cache::Environment ToolsOf(const ModuleRecipe& recipe) {
  return ToolchainFor(recipe.request, recipe.options).environment;
}

std::optional<std::string> LookUpChoice(const ModuleRecipe& recipe, const std::string& question) {
  if (recipe.file && recipe.file->contents.choices.contains(question))
    return recipe.file->contents.choices.at(question);
  const cache::Store store(cache::ConfiguredDirectory());
  const std::string key = KeyOfChoice(recipe, question);
  if (store.FindFault(key)) return std::nullopt;
  cache::Lookup lookup = store.Find(key, ToolsOf(recipe));
  if (!lookup.hit) return std::nullopt;
  store.NoteHit(lookup.hit->path);
  return std::move(lookup.hit->entry.payload);
}

void NoteChoice(const Library& module, const std::string& question, const std::string& choice) {
  const std::lock_guard lock(ProcessMutex());
  HistoryOf(module).choices[question] = choice;
}

}  // namespace

std::string JitModule::fingerprint() const { return FingerprintOf(*recipe_); }

std::optional<std::string> JitModule::FindChoice(const std::string& question) const {
  std::optional<std::string> choice = LookUpChoice(*recipe_, question);
  if (choice) NoteChoice(*library_, question, *choice);
  return choice;
}

void JitModule::KeepChoice(const std::string& question, const std::string& choice) const {
  if (const std::lock_guard lock(ProcessMutex()); HistoryOf(*library_).lacks_variants) return;
  NoteChoice(*library_, question, choice);
  const cache::Store store(cache::ConfiguredDirectory());
  cache::Manifest manifest = {
      KeyOfChoice(*recipe_, question), "choice", recipe_->options.name, cache::NowNs(), 0, {}};
  if (store.FindFault(manifest.key)) return;
  manifest.inputs.tools = ToolsOf(*recipe_).tools;
  try {
    store.PrepareForWriting();
    store.Publish({std::move(manifest), choice, "", ""});
  } catch (const std::system_error& error) {
    Warn(std::string("cannot keep the autotuner's choice: ") + error.what());
  }
}

}  // namespace hotjit

// An autotuner's choices, as entries of the cache.
#include <hotjit/jit_module.h>

#include "cache/settings.h"
#include "cache/store.h"
#include "src/jit/variants/recipe.h"
#include "src/support/log.h"

namespace hotjit {
namespace {

// The module's key does not cover its headers, so their content joins it here.
std::string KeyOfChoice(const ModuleRecipe& recipe, const std::string& question) {
  cache::KeyBuilder key;
  key.Add("choice", question).Add("module", KeyOf(recipe.request));
  for (const cache::FileInput& file : recipe.user_inputs.files)
    key.Add("input", file.content.Hex());
  return key.Finish();
}

cache::Environment ToolsOf(const ModuleRecipe& recipe) {
  return ToolchainFor(recipe.request, recipe.options).environment;
}

}  // namespace

std::string JitModule::fingerprint() const { return KeyOfChoice(*recipe_, ""); }

std::optional<std::string> JitModule::FindChoice(const std::string& question) const {
  const cache::Store store(cache::ConfiguredDirectory());
  const std::string key = KeyOfChoice(*recipe_, question);
  if (store.FindFault(key)) return std::nullopt;
  cache::Lookup lookup = store.Find(key, ToolsOf(*recipe_));
  if (!lookup.hit) return std::nullopt;
  store.NoteHit(lookup.hit->path);
  return std::move(lookup.hit->entry.payload);
}

void JitModule::KeepChoice(const std::string& question, const std::string& choice) const {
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

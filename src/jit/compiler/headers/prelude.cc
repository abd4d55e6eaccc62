#include "src/jit/compiler/headers/prelude.h"

#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>

#include "cache/store.h"
#include "src/jit/compiler/headers/precompile.h"
#include "src/jit/compiler/headers/recipe.h"
#include "src/jit/compiler/heap.h"
#include "src/jit/compiler/libraries/library.h"

namespace hotjit::compiler {
namespace {

constexpr size_t kPreludesInMemory = 6;

// Those that this process has used, by cache folder and key.
std::map<std::string, std::shared_ptr<const Prelude>> in_memory;

std::string SlotOf(const PreludeRecipe& recipe) {
  return recipe.job.cache_directory + "/" + recipe.Key();
}

cache::Entry ToEntry(Prelude prelude, cache::Manifest manifest) {
  std::string description;
  nlohmann::json::to_msgpack({{"included_names", prelude.included_names},
                              {"tested_macros", prelude.tested_macros},
                              {"support_symbols", prelude.support_symbols}},
                             description);
  manifest.inputs = std::move(prelude.inputs);
  return {std::move(manifest), std::move(prelude.precompiled), std::move(description),
          std::move(prelude.support_object)};
}

// An entry hits only for the compiler that wrote it, so there is no older description to read.
Prelude FromEntry(cache::StoredEntry stored, std::string source) {
  Prelude prelude;
  prelude.source = std::move(source);
  prelude.precompiled = std::move(stored.entry.payload);
  prelude.support_object = std::move(stored.entry.attachments);
  prelude.inputs = std::move(stored.entry.manifest.inputs);
  prelude.path = std::move(stored.path);
  const nlohmann::json description = nlohmann::json::from_msgpack(stored.entry.description);
  description.at("included_names").get_to(prelude.included_names);
  description.at("tested_macros").get_to(prelude.tested_macros);
  description.at("support_symbols").get_to(prelude.support_symbols);
  return prelude;
}

cache::StoredEntry ReadOrPrecompile(Session& session, const UnitSource& source,
                                    const PreludeRecipe& recipe) {
  const Job& job = recipe.job;
  const cache::Store store(job.cache_directory);
  cache::Lookup lookup = store.FindOrLock(recipe.Key(), job.toolchain.environment);
  if (lookup.hit) {
    store.NoteHit(lookup.hit->path);
    return std::move(*lookup.hit);
  }
  if (HasLargePrelude(job.request) && source.unit->has_implicit_headers) {
    std::fprintf(
        stderr,
        "hotjit: precompiling %s's headers for %s sources. This takes about a minute, once.\n",
        LibraryOfDialect(job.request)->names().title, source.is_gpu() ? "GPU" : "C++");
  }
  session.announce("precompiling headers");
  const int64_t started_ns = cache::NowNs();
  Prelude made = Precompile(job, recipe.language, recipe.flags, recipe.Text(), session.report);
  cache::Manifest manifest;
  manifest.key = recipe.Key();
  manifest.kind = "prelude";
  manifest.name = recipe.Name();
  manifest.created_ns = cache::NowNs();
  manifest.build_seconds = static_cast<double>(manifest.created_ns - started_ns) / 1e9;
  cache::StoredEntry stored = {"", ToEntry(std::move(made), std::move(manifest))};
  stored.path = store.Publish(stored.entry);
  session.announce("parsing");
  return stored;
}

std::shared_ptr<const Prelude> FindOrPrecompile(Session& session, const UnitSource& source,
                                                const PreludeRecipe& recipe) {
  const std::string slot = SlotOf(recipe);
  if (const auto known = in_memory.find(slot);
      known != in_memory.end() && cache::StampOf(known->second->path) &&
      !cache::FindChange(known->second->inputs, recipe.job.toolchain.environment)) {
    cache::Store(recipe.job.cache_directory).NoteHit(known->second->path);
    return known->second;
  }
  cache::StoredEntry stored = ReadOrPrecompile(session, source, recipe);
  if (in_memory.size() >= kPreludesInMemory) in_memory.clear();
  return in_memory[slot] = std::make_shared<Prelude>(FromEntry(std::move(stored), recipe.Text()));
}

// Whether one of the user's folders has a header that the prelude includes.
bool Shadows(const std::string& directory, const Prelude& prelude, cache::InputRecorder& recorder) {
  return std::ranges::any_of(prelude.included_names, [&](const std::string& name) {
    const std::string first_component = directory + "/" + name.substr(0, name.find('/'));
    if (cache::StampOf(first_component)) return recorder.Read(directory + "/" + name) != nullptr;
    recorder.NoteAbsent(first_component);
    return false;
  });
}

}  // namespace

std::shared_ptr<const Prelude> GetPrelude(Session& session, const UnitSource& source) {
  PreludeRecipe recipe(session.job, source);
  std::shared_ptr<const Prelude> prelude = FindOrPrecompile(session, source, recipe);

  // Only a finished prelude shows which of the source's other flags would have changed it.
  const bool is_shadowed =
      std::ranges::any_of(source.flags.search_paths, [&](const std::string& flag) {
        return !flag.starts_with("-idirafter") &&
               Shadows(DirectoryOfSearchPath(flag), *prelude, session.recorder);
      });
  if (is_shadowed) recipe.flags.search_paths = source.flags.search_paths;
  // This repeats, since a prelude that a macro has changed may test further ones.
  for (bool is_settled = !is_shadowed;; is_settled = true) {
    std::vector<std::string> macros;
    std::ranges::copy_if(source.flags.macros, std::back_inserter(macros),
                         [&](const std::string& flag) {
                           return llvm::is_contained(recipe.flags.macros, flag) ||
                                  ChangesTestedMacro(flag, prelude->tested_macros);
                         });
    if (is_settled && macros == recipe.flags.macros) break;
    recipe.flags.macros = std::move(macros);
    prelude = FindOrPrecompile(session, source, recipe);
  }
  session.recorder.Include(prelude->inputs);
  return prelude;
}

void PrecompileLargePreludes(Session& session, const std::vector<UnitSource>& sources) {
  if (!HasLargePrelude(session.job.request)) return;
  const cache::Store store(session.job.cache_directory);
  for (const UnitSource& source : sources) {
    const PreludeRecipe recipe(session.job, source);
    if (in_memory.contains(SlotOf(recipe)) ||
        store.SeemsToHold(recipe.Key(), recipe.job.toolchain.environment))
      continue;
    const FrugalHeap frugal;
    ReadOrPrecompile(session, source, recipe);
  }
}

}  // namespace hotjit::compiler

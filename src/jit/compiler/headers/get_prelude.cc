#include "src/jit/compiler/headers/get_prelude.h"

#include <cstdio>

#include "src/jit/compiler/headers/precompile.h"
#include "src/jit/compiler/headers/prelude_store.h"
#include "src/jit/compiler/heap.h"
#include "src/jit/compiler/libraries/library.h"

namespace hotjit::compiler {
namespace {

bool IsLarge(const PreludeRecipe& recipe) {
  const Request& request = recipe.job.request;
  return HasLargePrelude(request) && recipe.kind == PreludeRecipe::Kind::kImplicit &&
         llvm::any_of(recipe.includes, [&](const std::string& include) {
           return include.starts_with("<hotjit/prelude/" + request.dialect.name);
         });
}

class Getter {
 public:
  Getter(Session& session, const PreludeRecipe& recipe, const PreludeDemand& demand)
      : session_(session), recipe_(recipe), demand_(demand), macros_(recipe.LikelyMacros()) {}

  std::shared_ptr<const Prelude> Get() {
    const PreludeQuery query = {recipe_.job.cache_directory, recipe_.job.toolchain.environment,
                                recipe_.Key(), recipe_.Name(),
                                [&](const cache::MappedEntry& entry) { return Suits(entry); }};
    // This repeats if the headers test a macro that they were not given.
    while (true) {
      auto entry = FindOrMakePrelude(query, [&](const cache::Miss& miss) { return Make(miss); });
      if (entry == nullptr) return nullptr;
      const Macros given = macros_;
      if (Suits(*entry) || macros_ == given)
        return std::make_shared<Prelude>(std::move(entry), recipe_.parent);
    }
  }

 private:
  // Even an entry that does not suit tells which macros the next one needs.
  bool Suits(const cache::MappedEntry& entry) {
    const Prelude prelude({std::shared_ptr<void>(), &entry}, nullptr);
    const Macros matter = recipe_.MacrosThatMatter(recipe_.macros, Facts(prelude.facts));
    macros_.insert(matter.begin(), matter.end());
    return matter == prelude.macros && (prelude.has_compiled() || !demand_.is_required);
  }

  std::optional<cache::Entry> Make(const cache::Miss& miss) {
    if (demand_.is_worth_making && !demand_.is_worth_making(miss)) return std::nullopt;
    std::optional<FrugalHeap> frugal;
    if (IsLarge(recipe_)) {
      frugal.emplace();
      std::fprintf(stderr,
                   "hotjit: precompiling %s's headers (%s). This takes up to a minute, once.\n",
                   LibraryOfDialect(recipe_.job.request)->names().title, recipe_.Name().c_str());
    }
    session_.announce(IsLarge(recipe_) ? "precompiling the package's headers"
                                       : "precompiling headers");
    // Unless the headers are required, the source's own parse will report their errors.
    Report unshown;
    cache::Entry entry =
        Precompile(recipe_, macros_, demand_.is_required ? session_.report : unshown);
    if (demand_.is_required && entry.payload.empty()) {
      session_.report.Fail(
          {{}, "the implicit headers did not compile with these flags and this system's headers"});
    }
    session_.announce("parsing");
    return entry;
  }

  Session& session_;
  const PreludeRecipe& recipe_;
  const PreludeDemand& demand_;
  Macros macros_;  // to make it with
};

// Whether one of the user's folders has a header that the prelude includes.
bool Shadows(const std::string& directory, const Prelude& prelude, cache::InputRecorder& recorder) {
  llvm::StringRef absent;
  return llvm::any_of(SplitNames(prelude.included_names), [&](llvm::StringRef name) {
    const llvm::StringRef first_component = name.split('/').first;
    if (first_component == absent || first_component.starts_with('.')) return false;
    const std::string path = directory + "/" + first_component.str();
    if (cache::StampOf(path)) return recorder.Read(directory + "/" + name.str()) != nullptr;
    recorder.NoteAbsent(path);
    absent = first_component;
    return false;
  });
}

}  // namespace

std::shared_ptr<const Prelude> GetPrelude(Session& session, const UnitSource& source,
                                          PreludeRecipe recipe, const PreludeDemand& demand) {
  std::shared_ptr<const Prelude> prelude = Getter(session, recipe, demand).Get();
  if (prelude == nullptr || !recipe.flags.search_paths.empty()) return prelude;
  const bool is_shadowed = llvm::any_of(source.flags.search_paths, [&](const std::string& flag) {
    return (!flag.starts_with("-idirafter") || !prelude->has_compiled()) &&
           Shadows(DirectoryOfSearchPath(flag), *prelude, session.recorder);
  });
  if (!is_shadowed) return prelude;
  recipe.flags.search_paths = source.flags.search_paths;
  return Getter(session, recipe, demand).Get();
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/slice/toolkit_inputs.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "cache/digest.h"
#include "src/jit/compiler/frontend/directives.h"
#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/jit/compiler/headers/facts.h"
#include "src/jit/compiler/headers/prelude_store.h"
#include "src/jit/compiler/slice/placed_macros.h"

namespace hotjit::compiler {
namespace {

class IncludeWalk {
 public:
  explicit IncludeWalk(const Toolchain& toolchain)
      : toolkit_(toolchain.gpu), recorder_(toolchain.environment) {}

  // `beside` is the including file's folder, for a name in quotes.
  void Follow(const std::string& name, const std::string& beside) {
    if (!beside.empty() && Visit(std::filesystem::path(beside + "/" + name).lexically_normal()))
      return;
    if (!searched_.insert(name).second) return;
    for (const std::string& directory : toolkit_.include_directories) {
      if (Visit(directory + "/" + name)) return;
    }
  }

  cache::Entry Finish() {
    cache::Entry entry;
    entry.payload = facts_.Finish();
    const llvm::StringSet<> placed = placed_.Find();
    entry.description = llvm::join(placed.keys(), " ");
    entry.manifest.inputs = recorder_.Finish();
    return entry;
  }

 private:
  bool Visit(const std::string& path) {
    const std::string* text = recorder_.Read(path);
    if (text == nullptr) return false;
    if (!visited_.insert(path).second) return true;
    const std::vector<RawToken> tokens = LexRaw(*text, PlainCpp());
    for (const auto [index, token] : llvm::enumerate(tokens)) {
      if (!token.is_identifier()) continue;
      facts_.Add(Fact::kMentions, token.text);
      const size_t hash = token.directive;
      if (hash != RawToken::kNoDirective && index > hash + 2 && tokens[hash + 1].text == "define")
        placed_.NoteDefinition(tokens[hash + 2].text, token.text);
    }
    for (const Directive& directive : ScanDirectives(*text)) {
      if (directive.name() != "include" || directive.words.size() < 2) continue;
      const std::string& name = directive.words[1];
      const bool is_quoted = name.starts_with('"');
      if (!is_quoted && !name.starts_with('<')) continue;
      Follow(name.substr(1, name.size() - 2), is_quoted ? cache::ParentOf(path) : "");
    }
    return true;
  }

  const GpuToolkit& toolkit_;
  cache::InputRecorder recorder_;
  FactWriter facts_;
  PlacedMacros placed_;
  std::set<std::string> searched_;
  std::set<std::string> visited_;
};

}  // namespace

std::shared_ptr<const cache::MappedEntry> RecordToolkitHeaders(Session& session,
                                                               const std::set<std::string>& names) {
  const Job& job = session.job;
  const std::vector<std::string> list(names.begin(), names.end());
  const std::string key = cache::KeyBuilder()
                              .Add("toolkit headers", list)
                              .Add("folders", job.toolchain.gpu.include_directories)
                              .Finish();
  auto entry = FindOrMakePrelude(
      {job.cache_directory, job.toolchain.environment, key, ListHeaders(list) + " (list of files)"},
      [&](const cache::Miss& /*miss*/) {
        IncludeWalk walk(job.toolchain);
        for (const std::string& name : names) walk.Follow(name, "");
        return walk.Finish();
      });
  session.recorder.Include(entry->manifest().inputs);
  return entry;
}

}  // namespace hotjit::compiler

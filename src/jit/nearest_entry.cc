#include "src/jit/nearest_entry.h"

#include <filesystem>

#include "cache/digest.h"
#include "cache/index.h"
#include "cache/layout.h"
#include "cache/settings.h"
#include "src/jit/request/summary.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// Edited source strings with no name have only their functions' names in common with their entry.
// All such entries have this trait, and are told apart by their first export.
constexpr const char* kUnnamedStrings = "unnamed strings";

// A build is waiting for the answer, so only the newest entries are looked at. An error can wait.
struct Effort {
  int64_t entries_of_trait;
  int64_t unnamed_entries;
};
constexpr Effort kBeforeBuild = {8, 50};
constexpr Effort kBeforeError = {100, 2000};

// The number of differences, and of words in them, that ends the search.
constexpr std::pair<size_t, size_t> kOneReplacedWord = {1, 2};

// An entry may come from anywhere, and its text must not steer a terminal.
std::string EscapeControls(const std::string& text) {
  std::string escaped;
  for (const unsigned char letter : text) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    if (letter >= ' ' && letter != 0x7F) {
      escaped += static_cast<char>(letter);
    } else {
      escaped += {'\\', 'x', kDigits[letter / 16], kDigits[letter % 16]};
    }
  }
  return escaped;
}

std::string NameOfFirstFile(const Request& request) {
  const auto file =
      std::ranges::find_if(request.units, [](const Unit& unit) { return !unit.path.empty(); });
  return file == request.units.end() ? "" : std::filesystem::path(file->path).filename().string();
}

// An entry with any of these is related to the request. A variant is related only to variants.
std::vector<std::string> TraitsOf(const Request& request, const cache::Facts& summary,
                                  const std::string& name) {
  const std::string& variant = request.variant.name;
  const std::string texts =
      cache::KeyBuilder().Add("texts", ListUnder(summary, heading::kTexts)).Finish();
  if (!variant.empty()) return {"variant " + variant, "variant of " + texts};
  std::vector<std::string> traits = {"texts " + texts};
  if (const std::string file = NameOfFirstFile(request); !file.empty())
    traits.push_back("file " + file);
  if (!name.empty()) traits.push_back("name " + name);
  return traits;
}

bool IsMentioned(const Request& request, const std::string& function) {
  const std::string stem = function.substr(0, function.find('<'));
  return !stem.empty() && std::ranges::any_of(request.units, [&](const Unit& unit) {
    return std::ranges::any_of(unit.parts,
                               [&](const NamedText& part) { return HasWord(part.text, stem); });
  });
}

struct Lead {
  std::string path;
  size_t most_differences;  // with more, it is taken for another module
};

std::vector<Lead> FindLeads(const Plan& plan, const cache::Facts& summary,
                            const cache::Store& store) {
  const Request& request = plan.request;
  const Effort effort = plan.can_build() ? kBeforeBuild : kBeforeError;
  std::vector<Lead> leads;
  std::vector<cache::Index::Relative> unnamed;
  const auto ask = [&](cache::Index& index) {
    leads.clear();
    for (const std::string& trait : TraitsOf(request, summary, plan.options.name)) {
      for (cache::Index::Relative& entry : index.ListWithTrait(trait, effort.entries_of_trait))
        leads.push_back({std::move(entry.path), SIZE_MAX});
    }
    if (request.variant.name.empty() && NameOfFirstFile(request).empty())
      unnamed = index.ListWithTrait(kUnnamedStrings, effort.unnamed_entries);
  };
  (plan.can_build() ? cache::Index::Glance : cache::Index::Use)(store.root(), ask);
  int64_t room = effort.entries_of_trait;
  for (cache::Index::Relative& entry : unnamed) {
    if (room == 0 || !IsMentioned(request, entry.name)) continue;
    leads.push_back({std::move(entry.path), 1});
    --room;
  }
  return leads;
}

}  // namespace

std::string NameOfFirstExport(const Interface& interface) {
  for (const Binding& binding : interface.bindings) {
    if (binding.signature.method_of.empty()) return binding.signature.name;
  }
  const auto first = std::ranges::find_if(interface.templates, &Template::is_exported);
  return first == interface.templates.end() ? "" : first->name;
}

void DescribeRequest(const Request& request, const std::string& name, const Interface& interface,
                     cache::Manifest& manifest) {
  manifest.request = Summarize(request);
  manifest.traits = TraitsOf(request, manifest.request, name);
  manifest.name = name;
  if (manifest.name.empty()) manifest.name = request.variant.name;
  if (manifest.name.empty()) manifest.name = NameOfFirstFile(request);
  if (!manifest.name.empty()) return;
  manifest.name = NameOfFirstExport(interface);
  manifest.traits.emplace_back(kUnnamedStrings);
}

std::string CompareWithNearest(const Plan& plan, const std::string& key) {
  const cache::Store store(cache::ConfiguredDirectory());
  const cache::Facts summary = Summarize(plan.request);
  std::string sentence;
  std::pair<size_t, size_t> least = {SIZE_MAX, 0};
  for (const auto& [path, most_differences] : FindLeads(plan, summary, store)) {
    const std::optional<cache::Manifest> manifest = cache::ReadManifest(path);
    if (!manifest || manifest->key == key) continue;
    const std::vector<std::string> differences = ListDifferences(manifest->request, summary);
    const std::pair distance(differences.size(), CountDifferentWords(manifest->request, summary));
    if (differences.empty() || differences.size() > most_differences || distance >= least) continue;
    least = distance;
    constexpr size_t kKeyDigits = 12;
    sentence = "the nearest entry is " + manifest->key.substr(0, kKeyDigits) +
               (manifest->name.empty() ? "" : " '" + manifest->name + "'") + ", but " +
               Join(differences, ", and ");
    if (least <= kOneReplacedWord) break;
  }
  return EscapeControls(sentence);
}

}  // namespace hotjit

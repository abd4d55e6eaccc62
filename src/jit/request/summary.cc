#include "src/jit/request/summary.h"

#include <set>

#include "cache/digest.h"
#include "src/jit/request/native_cpu.h"
#include "src/jit/request/vendors.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

using Phrases = std::vector<std::string>;

Phrases WordsOf(const HostFlags& flags) {
  Phrases words = flags.code;
  Append(words, flags.macros);
  Append(words, flags.search_paths);
  for (const std::string& header : flags.forced_includes) words.push_back("-include " + header);
  return words;
}

std::string HashOfText(const Unit& unit) {
  cache::KeyBuilder hash;
  hash.Add("language", std::to_string(static_cast<int>(unit.language)));
  for (const NamedText& part : unit.parts) {
    if (part.name != kPartOfVariant) hash.Add("part", part.text);
  }
  return hash.Finish();
}

Phrases SettingsOf(const Request& request) {
  Phrases settings;
  if (request.backend != Backend::kNone) settings.push_back(SettingOf(request.backend));
  if (!IsOneOf(request.device_compiler, {"", "auto"}))
    settings.push_back("device_compiler=" + request.device_compiler);
  if (!request.follow_stream) settings.emplace_back("follow_stream=false");
  ForEachField(request.switches, [&](const char* name, bool is_on) {
    if (is_on) settings.emplace_back(name);
  });
  const Dialect& dialect = request.dialect;
  if (!dialect.name.empty()) settings.push_back(dialect.name + "=" + dialect.identity);
  if (dialect.stands_in) settings.push_back("output=" + dialect.output);
  const std::string cpu =
      DescribeCpuIfNative(request.cpp_flags) + DescribeCpuIfNative(request.gpu_host_flags);
  if (!cpu.empty()) settings.push_back("native_cpu=" + cache::Digest::Of(cpu).Hex());
  return settings;
}

// Otherwise the same package in another environment would count as a difference.
void NamePackages(const std::string& packages, std::string& text) {
  for (size_t at = 0; !packages.empty() && (at = text.find(packages, at)) != std::string::npos;)
    text.replace(at++, packages.size(), kPackagesRoot);
}

constexpr size_t kMostItems = 6;

std::string Shorten(const std::string& item) {
  size_t size = 300;
  if (item.size() <= size) return item;
  while (size > 0 && (item[size] & 0xC0) == 0x80) --size;  // not inside a letter of UTF-8
  return item.substr(0, size) + "...";
}

std::string Enumerate(const Phrases& items, const char* if_empty = "none") {
  Phrases shown;
  for (size_t i = 0; i < std::min(items.size(), kMostItems); ++i)
    shown.push_back(Shorten(items[i]));
  if (items.size() > kMostItems)
    shown.push_back("and " + std::to_string(items.size() - kMostItems) + " more");
  return items.empty() ? if_empty : Join(shown, " ");
}

Phrases Without(const Phrases& items, const Phrases& others) {
  std::set<std::string> seen(others.begin(), others.end());
  Phrases rest;
  for (const std::string& item : items) {
    if (seen.insert(item).second) rest.push_back(item);
  }
  return rest;
}

class Comparison {
 public:
  Comparison(const cache::Facts& stored, const cache::Facts& wanted)
      : stored_(stored), wanted_(wanted) {}

  Phrases Run() {
    CompareSources();
    CompareWhole(heading::kTargets, "none");
    CompareWhole(heading::kVirtualArchs, "the targets' own");
    CompareWhole(heading::kExports, "all functions");
    if (Differs(heading::kVariant)) {
      clauses_.push_back("it is " + Enumerate(ListUnder(stored_, heading::kVariant), "the module") +
                         ", not " + Enumerate(ListUnder(wanted_, heading::kVariant), "the module"));
    }
    CompareWords("flags", {std::begin(heading::kFlags), std::end(heading::kFlags)});
    CompareWords("settings", {heading::kSettings});
    return std::move(clauses_);
  }

 private:
  bool Differs(const std::string& heading) const {
    return ListUnder(stored_, heading) != ListUnder(wanted_, heading);
  }

  void CompareWhole(const std::string& heading, const char* if_empty) {
    if (!Differs(heading)) return;
    if (std::min(ListUnder(stored_, heading).size(), ListUnder(wanted_, heading).size()) >=
        kMostItems)
      return CompareWords(heading, {heading});
    clauses_.push_back("its " + heading + " are " +
                       Enumerate(ListUnder(stored_, heading), if_empty) + ", not " +
                       Enumerate(ListUnder(wanted_, heading), if_empty));
  }

  void CompareSources() {
    const Phrases& old_names = ListUnder(stored_, heading::kSources);
    const Phrases& old_texts = ListUnder(stored_, heading::kTexts);
    const Phrases& names = ListUnder(wanted_, heading::kSources);
    const Phrases& texts = ListUnder(wanted_, heading::kTexts);
    const bool is_reordered = names != old_names && Without(names, old_names).empty();
    if (old_names.size() != names.size() || old_texts.size() != names.size() || is_reordered) {
      return CompareWhole(heading::kSources, "none");
    }
    if (const auto [was, is] = std::ranges::mismatch(old_names, names); is != names.end()) {
      const char* verb = was->find('/') == std::string::npos ? "is" : "has the path";
      clauses_.push_back(std::string("its source ") + verb + " '" + *was + "', not '" + *is + "'");
    }
    Phrases changed;
    for (size_t i = 0; i < names.size(); ++i) {
      if (old_texts[i] != texts[i]) changed.push_back("'" + names[i] + "'");
    }
    if (!changed.empty()) clauses_.push_back("the source " + Enumerate(changed) + " changed");
  }

  // One flag of the user's may be under several headings, and is named once.
  void CompareWords(const std::string& noun, const Phrases& headings) {
    Phrases extra;
    Phrases lacking;
    for (const std::string& heading : headings) {
      Append(extra, Without(ListUnder(stored_, heading), ListUnder(wanted_, heading)));
      Append(lacking, Without(ListUnder(wanted_, heading), ListUnder(stored_, heading)));
    }
    const std::string has = Enumerate(Without(extra, {}));
    const std::string lacks = Enumerate(Without(lacking, {}));
    if (extra.empty() != lacking.empty()) {
      clauses_.push_back("its " + noun + (extra.empty() ? " lack " + lacks : " also have " + has));
    } else if (has != lacks) {
      clauses_.push_back("its " + noun + " have " + has + ", not " + lacks);
    } else if (std::ranges::any_of(headings, [&](const auto& each) { return Differs(each); })) {
      clauses_.push_back("its " + noun + " are the same ones, but arranged otherwise");
    }
  }

  const cache::Facts& stored_;
  const cache::Facts& wanted_;
  Phrases clauses_;
};

}  // namespace

std::string SettingOf(Backend backend) { return "backend=" + std::string(VendorOf(backend).name); }

cache::Facts Summarize(const Request& request) {
  cache::Facts summary = {
      {heading::kTargets, request.targets},
      {heading::kExports, request.functions},
      {heading::kSettings, SettingsOf(request)},
      {heading::kFlags[0], WordsOf(request.cpp_flags)},
      {heading::kFlags[1], WordsOf(request.gpu_host_flags)},
      {heading::kFlags[2], request.device_flags},
      {heading::kFlags[3], request.link_flags},
  };
  for (const Unit& unit : request.units) {
    if (unit.is_ours()) continue;
    summary[heading::kSources].push_back(unit.name());
    summary[heading::kTexts].push_back(HashOfText(unit));
  }
  for (const auto& [target, arch] : request.virtual_archs)
    summary[heading::kVirtualArchs].push_back(target + "=" + arch);
  if (request.is_native() && request.functions.empty() && !request.infer_functions)
    summary[heading::kExports] = {"none"};
  if (!request.variant.name.empty()) summary[heading::kVariant] = {request.variant.name};

  std::erase_if(summary, [](const auto& fact) { return fact.second.empty(); });
  const std::string packages = PackageDirectoryOf(request);
  for (auto& [heading, words] : summary) {
    for (std::string& word : words) {
      // A macro's value is text, even if it looks like a path.
      if (!word.starts_with("-D")) NamePackages(packages, word);
    }
  }
  const auto names_packages = [](const std::string& flag) {
    return flag.find(kPackagesRoot) != std::string::npos;
  };
  if (!request.dialect.stands_in &&
      std::ranges::any_of(ListUnder(summary, heading::kFlags[3]), names_packages))
    summary[heading::kLinkedPackages] = {packages};
  return summary;
}

const std::vector<std::string>& ListUnder(const cache::Facts& summary, const std::string& heading) {
  static const Phrases& kNone = *new Phrases;
  const auto found = summary.find(heading);
  return found == summary.end() ? kNone : found->second;
}

size_t CountDifferentWords(const cache::Facts& stored, const cache::Facts& wanted) {
  std::set<std::string> words;
  for (const auto& [one, other] : {std::pair(&stored, &wanted), std::pair(&wanted, &stored)}) {
    for (const auto& [name, list] : *one) {
      if (name == heading::kLinkedPackages) continue;
      std::ranges::move(Without(list, ListUnder(*other, name)), std::inserter(words, words.end()));
    }
  }
  return words.size();
}

std::vector<std::string> ListDifferences(const cache::Facts& stored, const cache::Facts& wanted) {
  return Comparison(stored, wanted).Run();
}

}  // namespace hotjit

#include "src/jit/request/main_header.h"

#include <optional>
#include <set>

#include "cache/files.h"
#include "src/jit/request/directives.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// The user's own header of that name, if this is the first time that it is asked for.
std::optional<NamedText> OpenOnce(const std::string& name, const std::string& includer,
                                  const CompileOptions& options, std::set<std::string>& seen) {
  std::vector<std::string> directories = {std::filesystem::path(includer).parent_path()};
  Append(directories, options.extra_include_paths);
  for (const std::string& directory : directories) {
    const std::string path = std::filesystem::path(directory) / name;
    const std::optional<cache::InputFile> file = cache::InputFile::Open(path);
    if (!file) continue;
    if (!seen.insert(RealPath(path)).second) break;
    return NamedText{path, file->ReadAll()};
  }
  return std::nullopt;
}

// Reads a source, and the headers of the user that it includes, up to the first directive that
// decides.
class Search {
 public:
  explicit Search(const CompileOptions& options) : options_(options) {}

  // Nothing, if the text does not decide it.
  std::optional<bool> Read(const std::string& text, const std::string& path) {
    std::string guard;
    DirectiveScanner scanner(text, Reading::kLineByLine);
    while (const std::optional<Directive> directive = scanner.Next()) {
      const std::vector<std::string> words = Split(directive->text, " \t#<>\"");
      if (words.size() < 2) continue;  // such as #endif
      if (words[0] == "include") {
        if (const std::optional<bool> answer = Include(words[1], path)) return answer;
      } else if (words[0] == "ifndef" && guard.empty()) {
        guard = words[1];
      } else if (words[1] != "once" && (words[1] != guard || words.size() > 2)) {
        return false;  // it is neither `#pragma once` nor the #define of an include guard
      }
    }
    return std::nullopt;
  }

 private:
  std::optional<bool> Include(const std::string& name, const std::string& includer) {
    if (std::ranges::count(options_.dialect.main_headers, name) > 0) return true;
    const std::optional<NamedText> header = OpenOnce(name, includer, options_, seen_);
    return header ? Read(header->text, header->name) : std::nullopt;
  }

  const CompileOptions& options_;
  std::set<std::string> seen_;
};

bool ReachesOneOf(const std::vector<std::string>& names, const NamedText& file,
                  const CompileOptions& options, std::set<std::string>& seen) {
  int conditions = 0;
  std::string guard;
  DirectiveScanner scanner(file.text, Reading::kAsCompiler);
  for (int index = 0; const std::optional<Directive> directive = scanner.Next(); ++index) {
    std::vector<std::string> words = Split(directive->text, " \t#<>\"");
    words.resize(2);
    if (index == 0 && words[0] == "ifndef") guard = words[1];
    if (words[0].starts_with("if")) ++conditions;
    // An include guard is no condition.
    if (words[0] == "endif" || (index == 1 && words[0] == "define" && words[1] == guard))
      conditions = std::max(conditions - 1, 0);
    if (words[0].starts_with("el") && conditions == 0) return false;
    if (words[0] != "include" || conditions > 0) continue;
    if (std::ranges::count(names, words[1]) > 0) return true;
    const std::optional<NamedText> header = OpenOnce(words[1], file.name, options, seen);
    if (header && ReachesOneOf(names, *header, options, seen)) return true;
  }
  return false;
}

}  // namespace

bool StartsWithMainHeader(const Unit& unit, const CompileOptions& options) {
  Search search(options);
  for (const NamedText& part : unit.parts) {
    if (const std::optional<bool> answer = search.Read(part.text, unit.path)) return *answer;
  }
  return false;
}

bool AlwaysIncludes(const Unit& unit, const std::vector<std::string>& names,
                    const CompileOptions& options) {
  std::set<std::string> seen;
  std::string text;
  for (const NamedText& part : unit.parts) text += part.text + "\n";
  return ReachesOneOf(names, {unit.path, text}, options, seen);
}

}  // namespace hotjit

#include "src/jit/compiler/slice/library_headers.h"

#include "src/jit/compiler/frontend/spelling.h"
#include "src/jit/compiler/slice/editor.h"
#include "src/jit/compiler/slice/standard_headers.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

class Reader {
 public:
  Reader(const TranslationUnit& unit, const SliceRules& rules, const Library& library)
      : unit_(unit), rules_(rules), library_(library) {}

  // The line that includes the header in a slice. Empty if it is to go without.
  std::string Include(const std::string& name) {
    // Their operator<< needs no more. <iostream> has a variable that the device cannot initialise.
    if (IsOneOf(name, {"iostream", "ostream", "istream", "iosfwd"})) {
      result.standard_headers.insert(name == "iostream" ? "istream" : name);
      return "";
    }
    if (IsReadableStandardHeader(name)) result.standard_headers.insert(name);
    const std::optional<Header> header =
        unit_.origins().Resolve(name, "", unit_.session().recorder);
    if (!header) return "";
    if (HasAnyPrefix(name, library_.names().device_headers)) {
      if (seen_.insert(name).second) Read(name, header->path);
      return "#include <" + name + ">";
    }
    const HeaderUse use = rules_.UseOf(*header);
    if (use != HeaderUse::kIncluded && use != HeaderUse::kOnDemand) return "";
    result.toolkit_headers.insert(name);
    return "#include <" + name + ">";
  }

  LibraryHeaders result;
  std::set<std::string> own_macros;

 private:
  void Read(const std::string& name, const std::string& path) {
    Editor editor(*unit_.session().recorder.Read(path), unit_.compiler().getLangOpts());
    const std::vector<RawToken>& tokens = editor.tokens();
    for (size_t index = 0; index < tokens.size(); ++index) {
      const std::string_view directive =
          tokens[index].directive == index ? editor.DirectiveOf(index) : "";
      if (directive == "define") own_macros.emplace(editor.DirectiveOf(index, 2));
      if (directive == "include") {
        const size_t last = editor.EndOfDirective(index);
        std::string included;
        for (size_t i = index + 2; i <= last; ++i) included += tokens[i].text;
        editor.Replace(index, last, Include(llvm::StringRef(included).trim("<>\"").str()));
        index = last;
      } else if (llvm::is_contained(library_.names().host_checks, tokens[index].text)) {
        editor.Replace(index, index, "HOTJIT_IGNORE");
      } else if (tokens[index].is_identifier()) {
        result.names.insert(tokens[index].text);
      }
    }
    result.texts.push_back({name, "# 1 " + Quote(path) + " 3\n" + editor.Result() + "\n"});
  }

  const TranslationUnit& unit_;
  const SliceRules& rules_;
  const Library& library_;
  std::set<std::string> seen_;
};

}  // namespace

LibraryHeaders ReadLibraryHeaders(const TranslationUnit& unit, const SliceRules& rules,
                                  const Library& library, const std::set<std::string>& wanted) {
  Reader reader(unit, rules, library);
  // They get these through the includes that are left out.
  reader.result.standard_headers = {"cstdint", "limits", "type_traits", "utility"};
  for (const std::string& name : wanted) reader.result.includes += reader.Include(name) + "\n";
  for (const std::string& macro : reader.own_macros) reader.result.names.erase(macro);
  return std::move(reader.result);
}

}  // namespace hotjit::compiler

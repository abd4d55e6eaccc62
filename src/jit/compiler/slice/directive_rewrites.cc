#include "src/jit/compiler/slice/directive_rewrites.h"

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/support/text.h"

namespace hotjit::compiler {

std::string MacroFlagsAsSource(const TranslationUnit& unit) {
  std::string text;
  for (const std::string& flag : unit.source().flags.macros) {
    const size_t equals = flag.find('=');
    const std::string name = flag.substr(2, equals - 2);
    if (HasAnyPrefix(name, BackendOf(unit.session().job).names.predefined_macros)) continue;
    text += "#undef " + name.substr(0, name.find('(')) + "\n";
    if (flag.starts_with("-U")) continue;
    text += "#define " + name + " " +
            (equals == std::string::npos ? "1" : flag.substr(equals + 1)) + "\n";
  }
  return text;
}

std::optional<HeaderName> ReadHeaderName(const TranslationUnit& unit, const Editor& editor,
                                         size_t index, const std::string& path) {
  const std::vector<RawToken>& tokens = editor.tokens();
  const size_t end = editor.EndOfDirective(index - 1);
  if (index > end) return std::nullopt;
  cache::InputRecorder& recorder = unit.session().recorder;
  if (tokens[index].kind == clang::tok::string_literal) {
    const std::string name = tokens[index].text.substr(1, tokens[index].text.size() - 2);
    return HeaderName{unit.origins().Resolve(name, path.substr(0, path.rfind('/')), recorder),
                      index};
  }
  if (index + 3 <= end) {
    for (const Library* library : AllLibraries()) {
      if (const auto name =
              library->ExpandHeaderMacro(tokens[index].text, tokens[index + 2].text)) {
        return HeaderName{unit.origins().Resolve(*name, "", recorder), index + 3};
      }
    }
  }
  size_t last = index;
  while (last < end && tokens[last].kind != clang::tok::greater) ++last;
  if (tokens[index].kind != clang::tok::less || last == index) return std::nullopt;
  return HeaderName{unit.origins().Resolve(editor.TextBetween(index, last), "", recorder), last};
}

void RewriteHasInclude(const TranslationUnit& unit, Editor& editor, size_t index,
                       const std::string& path) {
  if (index + 2 > editor.EndOfDirective(index)) return;
  const std::optional<HeaderName> name = ReadHeaderName(unit, editor, index + 2, path);
  if (name && name->last_token < editor.EndOfDirective(index)) {
    editor.Replace(index, name->last_token + 1, name->header ? "1" : "0");
  }
}

void RewritePragmaMacro(Editor& editor, size_t hash) {
  const size_t last = editor.EndOfDirective(hash);
  std::vector<std::string> words;
  for (size_t index = hash + 5; index <= last; ++index) {
    words.push_back(editor.tokens()[index].text);
  }
  editor.Replace(hash + 3, last, "_Pragma(" + Quote(Join(words, " ")) + ")");
}

}  // namespace hotjit::compiler

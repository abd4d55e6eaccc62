#include "src/jit/compiler/slice/fingerprint.h"

#include <llvm/ADT/StringExtras.h>

#include "cache/digest.h"
#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/jit/compiler/slice/placed_macros.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Unlike a RawToken, it copies no text, since a library's slice has a million.
struct Token {
  llvm::StringRef text;
  uint32_t line;
  uint32_t column;
  // What comes before it. A new line counts only around a directive. A space shows in `#argument`.
  char gap;
  bool is_in_definition;
};

// The name of the directive that starts at a token, or "".
llvm::StringRef DirectiveAt(const std::vector<Token>& tokens, size_t index) {
  const bool starts_one = tokens[index].text == "#" && tokens[index].gap == '\n';
  return starts_one && index + 1 < tokens.size() ? tokens[index + 1].text : "";
}

std::vector<Token> Lex(const std::string& text, PlacedMacros& macros) {
  clang::Lexer lexer({}, PlainCpp(), text.data(), text.data(), text.data() + text.size());
  std::vector<Token> tokens;
  std::optional<size_t> directive;
  uint32_t line = 1;
  const char* line_start = text.data();
  const char* counted = text.data();
  clang::Token raw;
  for (lexer.LexFromRawLexer(raw); raw.isNot(clang::tok::eof); lexer.LexFromRawLexer(raw)) {
    const llvm::StringRef spelling(lexer.getBufferLocation() - raw.getLength(), raw.getLength());
    for (; counted < spelling.data(); ++counted) {
      if (*counted != '\n' && (*counted != '\r' || counted[1] == '\n')) continue;
      ++line;
      line_start = counted + 1;
    }
    char gap = raw.hasLeadingSpace() || raw.isAtStartOfLine() ? ' ' : '\0';
    if (raw.isAtStartOfLine() && (directive || raw.is(clang::tok::hash))) {
      gap = '\n';
      directive = raw.is(clang::tok::hash) ? std::optional(tokens.size()) : std::nullopt;
    }
    const bool is_in_definition =
        directive && tokens.size() >= *directive + 2 && tokens[*directive + 1].text == "define";
    tokens.push_back({spelling, line, static_cast<uint32_t>(spelling.data() - line_start), gap,
                      is_in_definition});
    if (is_in_definition && raw.is(clang::tok::raw_identifier))
      macros.NoteDefinition(tokens[*directive + 2].text, spelling);
  }
  return tokens;
}

// Counts lines from each #line that is outside of any #if, so that text before it can grow. A
// directive whose branch may not be taken keeps its place, which then counts as a macro's does.
void Renumber(std::vector<Token>& tokens) {
  int conditions = 0;
  uint32_t origin = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const llvm::StringRef directive = DirectiveAt(tokens, i);
    if (directive.starts_with("if")) ++conditions;
    if (directive == "endif") --conditions;
    if (directive == "line" && conditions == 0) origin = tokens[i].line;
    tokens[i].line -= origin;
  }
}

void AppendNumber(uint32_t number, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// Compilers differ in which line a call over several lines gives a macro, so each counts, from the
// outermost parenthesis around it to the end of its own arguments.
std::string LinesOfPlacedMacros(const std::vector<Token>& tokens, const llvm::StringSet<>& placed) {
  std::string lines;
  size_t start = 0;
  std::string renumberings;  // the lines of #line directives, which later lines count from
  int depth = 0;
  bool is_placed = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.is_in_definition) continue;
    if (const llvm::StringRef name = DirectiveAt(tokens, i);
        name == "line" || (!name.empty() && llvm::isDigit(name[0])))
      AppendNumber(token.line, renumberings);
    is_placed |= placed.contains(token.text);
    if (token.text == "(") ++depth;
    if (token.text == ")" && depth > 0) --depth;
    const bool is_last = i + 1 == tokens.size();
    if (!is_last && (depth > 0 || tokens[i + 1].text == "(")) continue;
    if (is_placed) lines += std::exchange(renumberings, "");
    for (; is_placed && start <= i; ++start) AppendNumber(tokens[start].line, lines);
    start = i + 1;
    is_placed = false;
  }
  return lines;
}

}  // namespace

Fingerprint FingerprintOf(const Slice& slice) {
  PlacedMacros macros;
  std::map<std::string, std::vector<Token>> files = {{"", Lex(slice.main, macros)}};
  for (const auto& [name, text] : slice.headers) files.emplace(name, Lex(text, macros));
  for (auto& [name, tokens] : files) Renumber(tokens);
  const llvm::StringSet<> placed = macros.Find(slice.head.placed_macros);

  cache::KeyBuilder code;
  cache::KeyBuilder places;
  bool shows_any_place = false;
  for (const auto& [name, tokens] : files) {
    std::string spellings;
    std::string numbers;
    for (const Token& token : tokens) {
      spellings.append({'\0', token.gap}).append(token.text);
      AppendNumber(token.line, numbers);
      AppendNumber(token.column, numbers);
      // As a default argument, these give the place of each call.
      shows_any_place |= IsOneOf(token.text, {"__builtin_LINE", "__builtin_COLUMN",
                                              "__builtin_source_location", "source_location"});
    }
    const std::string hash = cache::Digest::Of(spellings).Hex();
    code.Add(name, {hash, LinesOfPlacedMacros(tokens, placed)});
    places.Add(name, {hash, cache::Digest::Of(numbers).Hex()});
  }
  return {(shows_any_place ? places : code).Finish(), places.Finish()};
}

}  // namespace hotjit::compiler

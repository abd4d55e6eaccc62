#include "src/jit/compiler/frontend/directives.h"

#include <clang/Lex/Lexer.h>

#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

bool ExpectsHeaderName(const std::vector<std::string>& words) {
  if (words.size() == 1) return IsOneOf(words[0], {"include", "include_next", "import"});
  return words.size() > 2 && words.back() == "(" && words.end()[-2].starts_with("__has_include");
}

std::vector<std::string> ReadToEndOfDirective(clang::Lexer& lexer) {
  std::vector<std::string> words;
  lexer.setParsingPreprocessorDirective(true);
  for (clang::Token token;;) {
    if (ExpectsHeaderName(words)) {
      lexer.LexIncludeFilename(token);
    } else {
      lexer.LexFromRawLexer(token);
    }
    if (token.isOneOf(clang::tok::eod, clang::tok::eof)) return words;
    words.push_back(SpellLastToken(lexer, token));
  }
}

}  // namespace

std::vector<Directive> ScanDirectives(llvm::StringRef text) {
  clang::Lexer lexer({}, PlainCpp(), text.begin(), text.begin(), text.end());
  std::vector<Directive> directives;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.isNot(clang::tok::hash) || !token.isAtStartOfLine()) continue;
    const size_t offset = lexer.getCurrentBufferOffset() - token.getLength();
    directives.push_back({offset, ReadToEndOfDirective(lexer)});
  }
  return directives;
}

std::vector<std::string> ReadDirectiveWords(llvm::StringRef text, size_t offset) {
  clang::Lexer lexer({}, PlainCpp(), text.begin(), text.begin() + offset, text.end());
  return ReadToEndOfDirective(lexer);
}

}  // namespace hotjit::compiler

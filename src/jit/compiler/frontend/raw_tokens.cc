#include "src/jit/compiler/frontend/raw_tokens.h"

#include <clang/Lex/Lexer.h>

namespace hotjit::compiler {
namespace {

std::string WithoutContinuations(std::string_view text) {
  std::string joined;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t next = text.find_first_not_of(" \t\r", i + 1);
    if (text[i] == '\\' && next != std::string::npos && text[next] == '\n') {
      i = next;
    } else {
      joined += text[i];
    }
  }
  return joined;
}

}  // namespace

const clang::LangOptions& PlainCpp() {
  static const clang::LangOptions kLanguage = [] {
    clang::LangOptions language;
    language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = true;
    language.LineComment = language.RawStringLiterals = true;
    return language;
  }();
  return kLanguage;
}

std::string SpellLastToken(const clang::Lexer& lexer, const clang::Token& token) {
  const std::string_view written(lexer.getBufferLocation() - token.getLength(), token.getLength());
  return token.needsCleaning() ? WithoutContinuations(written) : std::string(written);
}

std::vector<RawToken> LexRaw(const std::string& text, const clang::LangOptions& language) {
  clang::Lexer lexer({}, language, text.data(), text.data(), text.data() + text.size());
  std::vector<RawToken> tokens;
  size_t directive = RawToken::kNoDirective;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.isAtStartOfLine()) {
      directive = token.is(clang::tok::hash) ? tokens.size() : RawToken::kNoDirective;
    }
    const size_t end = lexer.getBufferLocation() - text.data();
    const size_t begin = end - token.getLength();
    tokens.push_back({begin, end, token.getKind(), directive, SpellLastToken(lexer, token)});
  }
  return tokens;
}

}  // namespace hotjit::compiler

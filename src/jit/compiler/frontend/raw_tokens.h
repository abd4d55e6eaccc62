#ifndef HOTJIT_JIT_COMPILER_FRONTEND_RAW_TOKENS_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_RAW_TOKENS_H_

#include <clang/Basic/LangOptions.h>
#include <clang/Basic/TokenKinds.h>
#include <clang/Lex/Lexer.h>

#include <string>
#include <vector>

namespace hotjit::compiler {

// A token as written, in a branch that is taken or not.
struct RawToken {
  size_t begin;
  size_t end;
  clang::tok::TokenKind kind;
  size_t directive;  // the index of the `#` that starts its directive, or kNoDirective
  std::string text;  // without line continuations

  static constexpr size_t kNoDirective = SIZE_MAX;
  bool is_identifier() const { return kind == clang::tok::raw_identifier; }
};

// Enough of C++ to tell code from comments and strings, for a text that is in no translation unit.
const clang::LangOptions& PlainCpp();

// The text of the token that a raw lexer has just read, without line continuations.
std::string SpellLastToken(const clang::Lexer& lexer, const clang::Token& token);

std::vector<RawToken> LexRaw(const std::string& text, const clang::LangOptions& language);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_RAW_TOKENS_H_

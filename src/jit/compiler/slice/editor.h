#ifndef HOTJIT_JIT_COMPILER_SLICE_EDITOR_H_
#define HOTJIT_JIT_COMPILER_SLICE_EDITOR_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/jit/compiler/parse/token_log.h"

namespace hotjit::compiler {

// One file's text and tokens, and the changes to make to them. No change moves a line, and only
// text that is longer than what it replaces moves a column.
class Editor {
 public:
  Editor(std::string text, const clang::LangOptions& language)
      : text_(std::move(text)), tokens_(LexRaw(text_, language)), is_blank_(tokens_.size()) {}

  const std::vector<RawToken>& tokens() const { return tokens_; }
  // Whether the token is gone, or has something else in its place.
  bool is_blank(size_t index) const { return is_blank_[index]; }

  // A word of the directive that a token is in, or "". The first is the directive's name.
  std::string_view DirectiveOf(size_t index, size_t word = 1) const;
  // The last token of the directive that a token is in.
  size_t EndOfDirective(size_t index) const;
  std::string SpellDirective(size_t hash) const;  // on one line
  std::optional<size_t> TokenAt(size_t offset) const;
  std::string TextBetween(size_t first, size_t last) const;

  // Turns the span's tokens into spaces, but for the directives that matter to later code.
  void Blank(const Span& span);
  void Replace(size_t first, size_t last, std::string text);
  // The token stays, and can still be replaced.
  void Surround(size_t index, const std::string& before, const std::string& after);

  std::string Result() const;

 private:
  bool OutlivesItsFunction(size_t index) const;

  std::string text_;
  std::vector<RawToken> tokens_;
  std::vector<bool> is_blank_;
  std::map<size_t, std::pair<std::string, std::string>> surroundings_;
  std::map<size_t, std::string> insertions_;  // by the first token that each replaces
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_EDITOR_H_

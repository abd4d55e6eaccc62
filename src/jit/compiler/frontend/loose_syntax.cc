#include "src/jit/compiler/frontend/loose_syntax.h"

#include <llvm/ADT/StringRef.h>

#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// The index past three of `bracket` that start at `first`, or `first` if there are not three.
size_t PastThree(const std::vector<RawToken>& tokens, size_t first, char bracket) {
  std::string run;
  size_t index = first;
  while (index < tokens.size() && run.size() < 3 && tokens[index].text[0] == bracket)
    run += tokens[index++].text;
  return run == std::string(3, bracket) ? index : first;
}

void JoinChevrons(std::string& text) {
  const llvm::StringRef view = text;
  if (!view.contains("< <") && !(view.contains("<<<") && view.contains("> >"))) return;
  const std::vector<RawToken> tokens = LexRaw(text, PlainCpp());
  const auto join = [&](size_t first, size_t past, char bracket) {
    const size_t begin = tokens[first].begin;
    const size_t size = tokens[past - 1].end - begin;
    const std::string run = text.substr(begin, size);
    if (run.find_first_not_of(std::string{bracket, ' '}) == std::string::npos) {
      text.replace(begin, size, std::string(3, bracket) + std::string(size - 3, ' '));
    }
  };
  bool is_in_launch = false;
  for (size_t i = 1; i < tokens.size(); ++i) {
    const char bracket = is_in_launch ? '>' : '<';
    const size_t past = PastThree(tokens, i, bracket);
    if (tokens[i].kind == clang::tok::semi) is_in_launch = false;
    if (past == i || past == tokens.size() || tokens[i - 1].text == "operator" ||
        (is_in_launch && tokens[past].kind != clang::tok::l_paren)) {
      continue;
    }
    join(i, past, bracket);
    is_in_launch = !is_in_launch;
  }
}

bool HasStringAfterParenthesis(llvm::StringRef text) {
  for (size_t at = text.find(')'); at != llvm::StringRef::npos; at = text.find(')', at + 1)) {
    if (text.substr(at + 1).ltrim().starts_with('"')) return true;
  }
  return false;
}

void SeparateAsmOperands(std::string& text) {
  if (text.find("asm") == std::string::npos || !HasStringAfterParenthesis(text)) return;
  const std::vector<RawToken> tokens = LexRaw(text, PlainCpp());
  bool is_in_asm = false;
  bool is_in_operands = false;
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    const RawToken& token = tokens[i];
    if (IsOneOf(token.text, {"asm", "__asm", "__asm__"})) is_in_asm = true;
    if (is_in_asm && token.text.starts_with(':')) is_in_operands = true;
    if (token.kind == clang::tok::semi) is_in_asm = is_in_operands = false;
    if (!is_in_operands || token.kind != clang::tok::r_paren ||
        tokens[i + 1].kind != clang::tok::string_literal ||
        tokens[i + 2].kind != clang::tok::l_paren) {
      continue;
    }
    for (const size_t gap : {token.end, tokens[i + 1].begin - 1}) {
      if (text[gap] != ' ' && text[gap] != '\t') continue;
      text[gap] = ',';
      break;
    }
  }
}

}  // namespace

void TightenSyntax(std::string& text) {
  JoinChevrons(text);
  SeparateAsmOperands(text);
}

}  // namespace hotjit::compiler

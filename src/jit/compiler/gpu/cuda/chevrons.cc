#include "src/jit/compiler/gpu/cuda/chevrons.h"

#include "src/jit/compiler/gpu/raw_tokens.h"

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

}  // namespace

void JoinChevrons(std::string& text) {
  if (text.find("< <") == std::string::npos && text.find("> >") == std::string::npos) return;
  clang::LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = language.LineComment = true;
  language.RawStringLiterals = true;
  const std::vector<RawToken> tokens = LexRaw(text, language);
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

}  // namespace hotjit::compiler

#include "src/jit/compiler/slice/editor.h"

#include <algorithm>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Keeps line breaks, and the backslashes that continue a macro over them.
std::string Blanked(std::string text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const bool continues =
        text[i] == '\\' && (text.substr(i + 1, 1) == "\n" || text.substr(i + 1, 2) == "\r\n");
    if (text[i] != '\n' && text[i] != '\r' && !continues) text[i] = ' ';
  }
  return text;
}

}  // namespace

std::string_view Editor::DirectiveOf(size_t index, size_t word) const {
  const size_t start = tokens_[index].directive;
  if (start == RawToken::kNoDirective || start + word >= tokens_.size()) return "";
  return tokens_[start + word].directive == start ? std::string_view(tokens_[start + word].text)
                                                  : "";
}

size_t Editor::EndOfDirective(size_t index) const {
  while (index + 1 < tokens_.size() && tokens_[index + 1].directive == tokens_[index].directive)
    ++index;
  return index;
}

std::string Editor::TextBetween(size_t first, size_t last) const {
  return text_.substr(tokens_[first].end, tokens_[last].begin - tokens_[first].end);
}

std::string Editor::SpellDirective(size_t hash) const {
  std::string text = "#";
  for (size_t i = hash + 1, last = EndOfDirective(hash); i <= last; ++i)
    text += (tokens_[i].begin == tokens_[i - 1].end ? "" : " ") + tokens_[i].text;
  return text;
}

void Editor::Blank(const Span& span) {
  const auto first = std::ranges::upper_bound(tokens_, span.begin, {}, &RawToken::end);
  for (auto token = first; token != tokens_.end() && token->begin < span.end; ++token) {
    const size_t index = token - tokens_.begin();
    if (span.is_in_macro_definition || !OutlivesItsFunction(index)) is_blank_[index] = true;
  }
  if (!span.replacement.empty() && first != tokens_.end())
    insertions_[first - tokens_.begin()] = span.replacement;
}

void Editor::Replace(size_t first, size_t last, std::string text) {
  for (size_t index = first; index <= last; ++index) is_blank_[index] = true;
  insertions_[first] = std::move(text);
}

void Editor::Surround(size_t index, const std::string& before, const std::string& after) {
  surroundings_[index].first.insert(0, before);
  surroundings_[index].second += after;
}

std::optional<size_t> Editor::TokenAt(size_t offset) const {
  const auto token = std::ranges::lower_bound(tokens_, offset, {}, &RawToken::begin);
  if (token == tokens_.end() || token->begin != offset) return std::nullopt;
  return token - tokens_.begin();
}

std::string Editor::Result() const {
  std::string result;
  size_t copied = 0;
  for (size_t index = 0; index < tokens_.size(); ++index) {
    const auto around = surroundings_.find(index);
    if (!is_blank_[index] && around == surroundings_.end()) continue;
    const RawToken& token = tokens_[index];
    result.append(text_, copied, token.begin - copied);
    std::string blank = text_.substr(token.begin, token.end - token.begin);
    if (is_blank_[index]) blank = Blanked(std::move(blank));
    if (const auto insertion = insertions_.find(index); insertion != insertions_.end()) {
      // The new text replaces as many spaces as it can, so that later columns stay.
      const size_t spaces = std::min(blank.find_first_not_of(' '), insertion->second.size());
      blank.replace(0, spaces, insertion->second);
    }
    result += around == surroundings_.end() ? blank
                                            : around->second.first + blank + around->second.second;
    copied = token.end;
  }
  return result.append(text_, copied);
}

// A #define or an #endif inside a host function still matters to what follows it.
bool Editor::OutlivesItsFunction(size_t index) const {
  if (tokens_[index].directive == RawToken::kNoDirective || DirectiveOf(index) == "include")
    return false;
  return DirectiveOf(index) != "pragma" ||
         IsOneOf(DirectiveOf(index, 2), {"push_macro", "pop_macro", "pack", "once"});
}

}  // namespace hotjit::compiler

#include "src/jit/request/directives.h"

#include <algorithm>

#include "src/support/text.h"

namespace hotjit {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kLongestDelimiter = 16;

bool IsBlank(char c) { return c == ' ' || c == '\t'; }
bool IsPageControl(char c) { return c == '\f' || c == '\v'; }
bool IsLineBreak(char c) { return c == '\n' || c == '\r'; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsWordCharacter(char c) {
  const bool is_beyond_ascii = (c & 0x80) != 0;
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         is_beyond_ascii;
}

}  // namespace

std::string_view Directive::name() const {
  return {text.begin(), std::ranges::find_if_not(text, IsWordCharacter)};
}

std::string_view Directive::operand() const {
  std::string_view rest = std::string_view(text).substr(name().size());
  while (!rest.empty() && IsBlank(rest.front())) rest.remove_prefix(1);
  while (!rest.empty() && IsBlank(rest.back())) rest.remove_suffix(1);
  return rest;
}

DirectiveScanner::DirectiveScanner(std::string_view source, Reading reading)
    : source_(source), reads_as_compiler_(reading == Reading::kAsCompiler) {
  const bool skips_mark = reads_as_compiler_ && source.starts_with(kByteOrderMark);
  position_ = PastContinuations(skips_mark ? kByteOrderMark.size() : 0);
}

std::optional<Directive> DirectiveScanner::Next() {
  Directive line;
  while (position_ < source_.size()) {
    SkipBlanks();
    const bool is_directive = SkipHash();
    SkipBlanks();
    line.text.clear();
    if (is_directive && IsWordCharacter(Peek())) {
      TakeWord(line.text);
      if (IsOneOf(line.text, {"include", "include_next", "import", "embed"})) {
        const size_t after_name = position_;
        SkipBlanks();
        if (position_ != after_name) line.text += ' ';
        // In <a//b.h>, the slashes start no comment.
        if (Peek() == '<') TakeQuoted('>', line.text);
      }
    }
    while (!AtEndOfLine()) TakeToken(line.text);
    Advance();
    if (is_directive) return line;
  }
  return std::nullopt;
}

bool DirectiveScanner::AtEndOfLine() const {
  return position_ == source_.size() || IsLineBreak(source_[position_]);
}

char DirectiveScanner::Peek() const {
  return position_ < source_.size() ? source_[position_] : '\0';
}

size_t DirectiveScanner::PastContinuations(size_t position) const {
  while (reads_as_compiler_ && position < source_.size() && source_[position] == '\\') {
    // Compilers allow blanks between the backslash and the line break.
    size_t end = position + 1;
    while (end < source_.size() && IsBlank(source_[end])) ++end;
    if (end == source_.size() || !IsLineBreak(source_[end])) break;
    position = end + (source_.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return position;
}

// Returns the character that it has passed.
char DirectiveScanner::Advance() {
  const char passed = Peek();
  position_ = PastContinuations(std::min(position_ + 1, source_.size()));
  return passed;
}

bool DirectiveScanner::SkipPair(char first, char second) {
  if (Peek() != first) return false;
  const size_t start = position_;
  Advance();
  if (Advance() == second) return true;
  position_ = start;
  return false;
}

bool DirectiveScanner::SkipComment() {
  if (!reads_as_compiler_) return false;
  if (SkipPair('/', '/')) {
    while (!AtEndOfLine()) Advance();
    return true;
  }
  if (!SkipPair('/', '*')) return false;
  while (position_ < source_.size() && !SkipPair('*', '/')) Advance();
  return true;
}

void DirectiveScanner::SkipBlanks() {
  do {
    while (IsBlank(Peek()) || (reads_as_compiler_ && IsPageControl(Peek()))) Advance();
  } while (SkipComment());
}

bool DirectiveScanner::SkipHash() {
  if (Peek() != '#') return reads_as_compiler_ && SkipPair('%', ':');
  Advance();
  return true;
}

void DirectiveScanner::TakeToken(std::string& text) {
  const char first = Peek();
  if (SkipComment()) {
    text += ' ';
  } else if (first == '"' || first == '\'') {
    TakeQuoted(first, text);
  } else if (IsWordCharacter(first)) {
    TakeWord(text);
  } else {
    text += Advance();
  }
}

// An identifier or a number, and the raw string that it may be the prefix of.
void DirectiveScanner::TakeWord(std::string& text) {
  const size_t start = text.size();
  const bool is_number = IsDigit(Peek());
  // In 1'000, the quote starts no literal.
  while (IsWordCharacter(Peek()) || (is_number && (Peek() == '\'' || Peek() == '.')))
    text += Advance();
  if (reads_as_compiler_ && Peek() == '"' &&
      IsOneOf(std::string_view(text).substr(start), {"R", "LR", "uR", "UR", "u8R"})) {
    TakeRawString(text);
  }
}

// One that is not closed ends with its line, like the apostrophe in `#error don't`.
void DirectiveScanner::TakeQuoted(char closer, std::string& text) {
  text += Advance();
  while (!AtEndOfLine()) {
    const char taken = Advance();
    text += taken;
    if (taken == closer) return;
    if (taken == '\\' && !AtEndOfLine()) text += Advance();
  }
}

// Takes nothing if the delimiter is not valid. A backslash continues no line inside a raw string.
void DirectiveScanner::TakeRawString(std::string& text) {
  const std::string_view head = source_.substr(position_ + 1, kLongestDelimiter + 1);
  const size_t length = head.find_first_of("() \\\t\r\n");
  if (length == std::string_view::npos || head[length] != '(') return;
  const std::string closer = ")" + std::string(head.substr(0, length)) + "\"";
  const size_t found = source_.find(closer, position_ + length + 2);
  const size_t end = found == std::string_view::npos ? source_.size() : found + closer.size();
  text += source_.substr(position_, end - position_);
  position_ = PastContinuations(end);
}

}  // namespace hotjit

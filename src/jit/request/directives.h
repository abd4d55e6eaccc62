// Finds the preprocessor directives of a source, for code that runs in the user's process and so
// has no Clang. It evaluates nothing: the directives of every #if branch are reported.
#ifndef HOTJIT_JIT_REQUEST_DIRECTIVES_H_
#define HOTJIT_JIT_REQUEST_DIRECTIVES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hotjit {

struct Directive {
  // What follows the '#' and its blanks, with lines joined and a space for each comment.
  std::string text;

  // For `#include <a.h>`, "include" and "<a.h>".
  std::string_view name() const;
  std::string_view operand() const;
};

enum class Reading : uint8_t {
  kAsCompiler,
  // Knows nothing of comments, literals and continued lines. So it also reports a line that only
  // looks like a directive, and a directive's text keeps its comments.
  kLineByLine,
};

// Takes time in proportion to the text that it has passed, whatever that holds.
class DirectiveScanner {
 public:
  // `source` must outlive the scanner.
  DirectiveScanner(std::string_view source, Reading reading);

  // Nothing at the end of the source.
  std::optional<Directive> Next();

 private:
  bool AtEndOfLine() const;
  char Peek() const;
  size_t PastContinuations(size_t position) const;
  char Advance();
  bool SkipPair(char first, char second);
  bool SkipComment();
  void SkipBlanks();
  bool SkipHash();
  void TakeToken(std::string& text);
  void TakeWord(std::string& text);
  void TakeQuoted(char closer, std::string& text);
  void TakeRawString(std::string& text);

  std::string_view source_;
  bool reads_as_compiler_;
  size_t position_ = 0;  // never at a backslash that continues a line
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_DIRECTIVES_H_

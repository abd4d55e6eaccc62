#ifndef HOTJIT_JIT_COMPILER_PARSE_TOKEN_LOG_H_
#define HOTJIT_JIT_COMPILER_PARSE_TOKEN_LOG_H_

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>

#include <map>
#include <string>
#include <vector>

#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

struct LoggedToken {
  clang::SourceLocation location;
  clang::tok::TokenKind kind;
};

// Tokens `first` to `last`, both included, of a TokenLog.
struct Cut {
  size_t first;
  size_t last;
  std::string replacement = {};  // for a function's body
};

// Bytes of a file, as written.
struct Span {
  size_t begin;
  size_t end;
  bool is_in_macro_definition;
  std::string replacement;
};

// One expansion of __COUNTER__.
struct CounterUse {
  clang::SourceRange text;  // the token itself, or else the outermost macro invocation
  unsigned value;
};

// The tokens that the parser got from the user's files, after macro expansion.
class TokenLog {
 public:
  // A preprocessor has one watcher of tokens, so this passes each on to `also`.
  void Watch(clang::Preprocessor& preprocessor, const Origins& origins,
             std::function<void(const clang::Token&)> also = {});

  // For a prelude, whose tokens no later parse sees. Empty if there are none.
  std::string Save() const;
  // Appends what Save returned. `shift` is how far Clang has moved that prelude's locations.
  void Restore(std::string_view saved, int32_t shift);

  const std::vector<LoggedToken>& tokens() const { return tokens_; }

  // The branches of #if that the preprocessor passed over in the user's files, and their pragmas.
  const std::vector<clang::SourceRange>& skipped() const { return skipped_; }
  // A prelude does not keep these.
  const std::vector<CounterUse>& counter_uses() const { return counter_uses_; }

  std::optional<size_t> IndexOf(clang::SourceLocation token) const;
  // A declaration's own range leaves out attributes and `extern "C"`.
  size_t StartOfStatement(size_t index) const;
  // The next token of these kinds that is in no bracket.
  size_t Next(size_t index, std::initializer_list<clang::tok::TokenKind> kinds) const;

  // Finds the text to blank so that the cut tokens disappear, and no others. For a macro that makes
  // both a kernel and its launcher, that is a part of the macro's definition. The result is keyed
  // by each file's real path.
  std::map<std::string, std::vector<Span>> Trace(const std::vector<Cut>& cuts,
                                                 const clang::CompilerInstance& compiler,
                                                 const Origins& origins) const;

  // The path that an `#include MACRO` at this offset of a file found.
  std::optional<std::string> IncludedAt(const std::string& real_path, size_t offset) const;

 private:
  class Watcher;

  std::vector<LoggedToken> tokens_;
  std::vector<clang::SourceRange> skipped_;
  std::vector<CounterUse> counter_uses_;
  mutable llvm::DenseMap<clang::SourceLocation, size_t> indices_;
  std::map<std::pair<std::string, size_t>, std::string> computed_includes_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_PARSE_TOKEN_LOG_H_

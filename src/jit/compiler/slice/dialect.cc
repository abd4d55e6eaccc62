#include "src/jit/compiler/slice/dialect.h"

#include <clang/Lex/MacroInfo.h>

#include "src/support/text.h"

namespace hotjit::compiler {

class NvccDialect::Rewriter {
 public:
  Rewriter(Editor& editor, NvccDialect& dialect)
      : editor_(editor),
        tokens_(editor.tokens()),
        preprocessor_(dialect.unit_.compiler().getPreprocessor()),
        dialect_(dialect) {}

  void Run() {
    for (at_ = 0; at_ < tokens_.size(); ++at_) {
      if (editor_.is_blank(at_)) continue;
      const std::string& text = tokens_[at_].text;
      NoteStandard();
      if (IsName(at_) && Text(at_ + 1) == "(" && Text(at_ - 1) != "define" &&
          MayExpandTo(text, {"#"})) {
        at_ = std::min(Find(at_ + 2, {}), tokens_.size()) - 1;  // its arguments may become a string
        continue;
      }
      if (text == "register") Blank(at_);
      if (text == "template" && IsOneOf(Text(at_ - 1), {"::", ".", "->"}) &&
          Text(at_ + 1) != "operator" && Text(at_ + 2) == "(")
        editor_.Surround(at_ + 1, "", "<>");
      if (text == "typename") AddTemplateKeywords();
      if (text == "]") UnmarkLambda();
      if (text == "case") ExpandCaseRange();
      if (text == "throw") ReplaceThrow();
      if (text == "(" && Text(at_ + 1) == "{") RewriteStatementExpression();
      if (text == "(") RewriteCompoundLiteral();
    }
  }

 private:
  // Empty outside the current directive, or the current stretch of code.
  std::string_view Text(size_t index) const {
    const bool is_near =
        index < tokens_.size() && tokens_[index].directive == tokens_[at_].directive;
    return is_near ? std::string_view(tokens_[index].text) : "";
  }
  bool IsName(size_t index) const { return !Text(index).empty() && tokens_[index].is_identifier(); }
  void Blank(size_t index) { editor_.Replace(index, index, ""); }

  // The first of these that is in no bracket, or the bracket that closes an outer one, or the end.
  size_t Find(size_t index, std::initializer_list<std::string_view> stops) const {
    for (int depth = 0; !Text(index).empty(); ++index) {
      if (depth == 0 && IsOneOf(Text(index), stops)) break;
      if (IsOneOf(Text(index), {"(", "[", "{"})) ++depth;
      if (IsOneOf(Text(index), {")", "]", "}"}) && --depth < 0) break;
    }
    return index;
  }

  // Past the template arguments that start at `index`.
  size_t SkipArguments(size_t index) const {
    for (int depth = 0; IsOneOf(Text(index), {"<", ">", ">>"});
         index = Find(index + 1, {"<", ">", ">>", ";"})) {
      depth += Text(index) == "<" ? 1 : -static_cast<int>(Text(index).size());
      if (depth == 0) return index + 1;
      if (depth < 0) break;
    }
    return tokens_.size();
  }

  // Whether the token is one of the words, or a macro that holds one.
  bool MayExpandTo(llvm::StringRef name, std::initializer_list<std::string_view> words,
                   int depth = 0) const {
    constexpr int kDeepest = 8;
    if (IsOneOf(name, words)) return true;
    const clang::MacroInfo* macro =
        preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(name));
    return macro != nullptr && depth < kDeepest &&
           llvm::any_of(
               macro->tokens(),
               [&](const clang::Token& token) {
                 if (token.is(clang::tok::hash)) return IsOneOf("#", words);
                 return token.getIdentifierInfo() != nullptr &&
                        MayExpandTo(token.getIdentifierInfo()->getName(), words, depth + 1);
               });
  }

  void NoteStandard() {
    const llvm::StringRef text = tokens_[at_].text;
    if (text == "no_unique_address" ||
        (text == "." && IsOneOf(Text(at_ - 1), {"{", ","}) && IsOneOf(Text(at_ + 2), {"=", "{"})))
      dialect_.wants_cpp20_ = true;
    if ((text == "operator" && Text(at_ + 1) == "==") || text.starts_with("u8\"") ||
        text.starts_with("u8'") || text.contains("constructible") ||
        text.starts_with("is_aggregate"))
      dialect_.minds_cpp20_ = true;
  }

  // typename A<T>::B<int>, and typename T::B<int>
  void AddTemplateKeywords() {
    size_t index = at_ + 1;
    // In a namespace the keyword is not needed, and most such names are the standard library's.
    if (IsOneOf(Text(index), {"std", "cuda", "cub"}) && Text(index + 1) == "::") index += 2;
    for (bool is_first = true; IsName(index); is_first = false) {
      const bool has_keyword = Text(index) == "template";
      if (has_keyword) ++index;
      const bool has_arguments = Text(index + 1) == "<";
      if (has_arguments && !is_first && !has_keyword) editor_.Surround(index - 1, "", "template ");
      index = has_arguments ? SkipArguments(index + 1) : index + 1;
      if (Text(index++) != "::") return;
    }
  }

  // [=] __device__ (int i) {...}, inside a device function
  void UnmarkLambda() {
    size_t end = at_ + 1;
    while (IsName(end) && MayExpandTo(Text(end), {"__device__", "__host__"})) ++end;
    if (Text(at_ - 1) == "]" || !IsOneOf(Text(end), {"(", "{"})) return;
    for (size_t index = at_ + 1; index < end; ++index) Blank(index);
  }

  // case 0 ... 3:
  void ExpandCaseRange() {
    constexpr int kMostCases = 1024;
    const auto value_of = [&](llvm::StringRef text) -> std::optional<int> {
      if (text.size() == 3 && text[0] == '\'') return text[1];
      int value = 0;
      return text.getAsInteger(0, value) ? std::nullopt : std::optional(value);
    };
    if (Text(at_ + 2) != "..." || Text(at_ + 4) != ":") return;
    const std::optional<int> first = value_of(Text(at_ + 1));
    const std::optional<int> last = value_of(Text(at_ + 3));
    if (!first || !last || *last < *first || *last - *first > kMostCases) return;
    std::string labels = std::to_string(*first);
    for (int value = *first; value != *last;) labels += ": case " + std::to_string(++value);
    editor_.Replace(at_ + 1, at_ + 3, labels);
  }

  bool IsInConstexprFunction() const {
    bool is_in_head = false;  // of a block that holds the current token
    int depth = 0;
    for (size_t index = at_; index-- > 0;) {
      const std::string_view text = Text(index);
      if (is_in_head && text == "constexpr" && Text(index - 1) != "if") return true;
      if (IsOneOf(text, {";", "{", "}"})) is_in_head = text == "{" && depth == 0;
      if (text == "}") ++depth;
      if (text == "{" && depth > 0) --depth;
    }
    return false;
  }

  // nvcc accepts a throw in a constexpr function, and one that is never compiled for the device.
  void ReplaceThrow() {
    if (Text(at_ + 1) == "(" && Text(at_ + 2) == ")") return;
    const size_t end = Find(at_ + 1, {";", ":"});
    if (Text(end).empty() && tokens_[at_].directive == RawToken::kNoDirective) return;
    editor_.Replace(at_, end - 1, IsInConstexprFunction() ? "hotjit_trap()" : "hotjit_throw()");
    dialect_.throws_ = true;
  }

  // ({ a; b; }) becomes ([&] { a; return b; }()), unless it might jump out.
  void RewriteStatementExpression() {
    const size_t close = Find(at_ + 2, {});
    if (Text(close) != "}" || Text(close - 1) != ";" || Text(close + 1) != ")") return;
    const size_t hash = tokens_[at_].directive;
    if (dialect_.MayJumpOutOfExpression() ||
        (hash != RawToken::kNoDirective &&
         dialect_.skipped_.names().contains(tokens_[hash + 2].text)))
      return;
    size_t last = at_ + 2;
    for (size_t end = Find(last, {";"}); end + 1 < close; end = Find(last, {";"})) last = end + 1;
    for (size_t index = at_ + 2; index < close; ++index) {
      if (IsName(index) &&
          MayExpandTo(Text(index), {"return", "goto", "break", "continue", "__func__",
                                    "__FUNCTION__", "__PRETTY_FUNCTION__"}))
        return;
      // A block ends a statement too. `return` before anything but an expression is an error.
      if (index >= last && Text(index) == "{" &&
          IsOneOf(Text(last), {"if", "else", "for", "while", "switch", "{"}))
        last = Find(index + 1, {}) + 1;
    }
    editor_.Surround(at_ + 1, "[&]", "");
    editor_.Surround(last - 1, "", " return ");
    editor_.Surround(close, "", "()");
  }

  // (float2){a, b}
  void RewriteCompoundLiteral() {
    const size_t hash = tokens_[at_].directive;
    bool is_whole_macro = false;
    if (hash != RawToken::kNoDirective && Text(hash + 1) == "define" && at_ > hash + 2) {
      const bool has_parameters =
          Text(hash + 3) == "(" && tokens_[hash + 2].end == tokens_[hash + 3].begin;
      is_whole_macro = at_ == (has_parameters ? Find(hash + 4, {}) + 1 : hash + 3);
    }
    if (!is_whole_macro &&
        !IsOneOf(Text(at_ - 1), {"=", "(", ",", "return", "?", ":", "{", "+", "-", "*"}))
      return;
    size_t first = at_ + 1;
    while (IsOneOf(Text(first), {"const", "struct", "union"})) ++first;
    size_t close = first + 1;
    while (Text(close) == "::" && IsName(close + 1)) close += 2;
    if (!IsName(first) || Text(close) != ")" || Text(close + 1) != "{" ||
        Text(at_ - 2) == "operator")
      return;
    if (Text(Find(close + 2, {";"})) == ";") return;  // a function's body, as a macro's argument
    editor_.Replace(at_, first - 1, "");
    Blank(close);
  }

  Editor& editor_;
  const std::vector<RawToken>& tokens_;
  clang::Preprocessor& preprocessor_;
  NvccDialect& dialect_;
  size_t at_ = 0;
};

// A macro's argument, or its definition for the device, can bring a jump that the text does not
// show.
bool NvccDialect::MayJumpOutOfExpression() {
  namespace tok = clang::tok;
  if (may_jump_) return *may_jump_;
  may_jump_ = llvm::any_of(std::array{"return", "goto", "break", "continue"},
                           [&](const char* word) { return skipped_.DefinesMacroWith(word); });
  const TokenLog& log = unit_.tokens();
  const std::vector<LoggedToken>& tokens = log.tokens();
  for (size_t i = 0; i + 2 < tokens.size() && !*may_jump_; ++i) {
    if (tokens[i].kind != tok::l_paren || tokens[i + 1].kind != tok::l_brace) continue;
    const size_t close = log.Next(i + 2, {tok::r_brace});
    if (tokens[close - 1].kind != tok::semi) continue;
    may_jump_ = std::any_of(&tokens[i], &tokens[close], [](const LoggedToken& token) {
      return llvm::is_contained({tok::kw_return, tok::kw_goto, tok::kw_break, tok::kw_continue},
                                token.kind);
    });
  }
  return *may_jump_;
}

void NvccDialect::Rewrite(Editor& editor) { Rewriter(editor, *this).Run(); }

}  // namespace hotjit::compiler

#include "src/jit/compiler/slice/dialect.h"

#include <clang/Lex/MacroInfo.h>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

class Rewriter {
 public:
  Rewriter(Editor& editor, clang::Preprocessor& preprocessor, DialectNeeds& needs)
      : editor_(editor), tokens_(editor.tokens()), preprocessor_(preprocessor), needs_(needs) {}

  void Run() {
    for (at_ = 0; at_ < tokens_.size(); ++at_) {
      if (editor_.is_blank(at_)) continue;
      const std::string& text = tokens_[at_].text;
      if (text == "register") Blank(at_);
      if (text == "no_unique_address") needs_.cpp20 = true;
      if (text == "." && IsOneOf(Text(at_ - 1), {"{", ","}) && IsOneOf(Text(at_ + 2), {"=", "{"}))
        needs_.cpp20 = true;
      if (text == "template" && IsOneOf(Text(at_ - 1), {"::", ".", "->"}) && Text(at_ + 2) == "(")
        Blank(at_);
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
                 return token.getIdentifierInfo() != nullptr &&
                        MayExpandTo(token.getIdentifierInfo()->getName(), words, depth + 1);
               });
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

  // nvcc accepts a throw that is never compiled for the device, as in a constexpr function.
  void ReplaceThrow() {
    if (Text(at_ + 1) == "(" && Text(at_ + 2) == ")") return;
    const size_t end = Find(at_ + 1, {";", ":", ","});
    if (Text(end).empty() && tokens_[at_].directive == RawToken::kNoDirective) return;
    editor_.Replace(at_, end - 1, "hotjit_throw()");
    needs_.throws = true;
  }

  // ({ a; b; }) becomes ([&] { a; return b; }()), unless it might jump out.
  void RewriteStatementExpression() {
    const size_t close = Find(at_ + 2, {});
    if (Text(close) != "}" || Text(close - 1) != ";" || Text(close + 1) != ")") return;
    size_t last = at_ + 2;
    for (size_t end = Find(last, {";"}); end + 1 < close; end = Find(last, {";"})) last = end + 1;
    for (size_t index = at_ + 2; index < close; ++index) {
      if (IsName(index) && MayExpandTo(Text(index), {"return", "goto", "break", "continue"}))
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
    const bool is_whole_macro =
        Text(at_ - 2) == "define" && tokens_[at_ - 1].end != tokens_[at_].begin;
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
    editor_.Replace(at_, first - 1, "");
    Blank(close);
  }

  Editor& editor_;
  const std::vector<RawToken>& tokens_;
  clang::Preprocessor& preprocessor_;
  DialectNeeds& needs_;
  size_t at_ = 0;
};

}  // namespace

void RewriteDialect(Editor& editor, clang::Preprocessor& preprocessor, DialectNeeds& needs) {
  Rewriter(editor, preprocessor, needs).Run();
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/lazy/outline.h"

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

namespace tok = clang::tok;

bool IsAttribute(const std::string& word) {
  return word.starts_with("__") || IsOneOf(word, {"alignas", "decltype", "noexcept", "requires"});
}

class Outliner {
 public:
  explicit Outliner(const std::vector<RawToken>& tokens) : tokens_(tokens) {}

  std::vector<Outlined> Run() {
    for (size_t i = 0; i < tokens_.size() && is_balanced_; ++i) {
      if (tokens_[i].directive != RawToken::kNoDirective) {
        // An #if may choose among several names.
        is_other_ |= current_ && braces_ == 0;
        continue;
      }
      if (!current_) current_ = {i};
      Take(i);
      previous_ = i;
    }
    if (!is_balanced_ || braces_ + parentheses_ + namespaces_ != 0) return {};
    return std::move(declarations_);
  }

 private:
  void Take(size_t index) {
    const RawToken& token = tokens_[index];
    if (token.kind == tok::l_brace) return Open(index);
    if (token.kind == tok::r_brace) return Close(index);
    if (braces_ > 0) return;
    if (token.kind == tok::r_paren) --parentheses_;
    if (token.kind == tok::l_paren && parentheses_++ == 0) NoteParameters(index);
    if (parentheses_ != 0) return;
    if (token.kind == tok::semi) return End(index);
    if (token.kind == tok::less) ++angles_;
    if (token.kind == tok::greater) --angles_;
    if (token.kind == tok::greatergreater) angles_ -= 2;
    is_namespace_ |= token.text == "namespace";
    is_other_ |= token.text == "operator" ||
                 (angles_ <= 0 && IsOneOf(token.text, {"struct", "class", "union", "enum", "=",
                                                       "typedef", "using", ":"}));
  }

  // The last parenthesis wins, since an earlier one is a macro's.
  void NoteParameters(size_t index) {
    const RawToken& before = tokens_[previous_];
    if (angles_ > 0 || index == current_->begin || IsAttribute(before.text)) return;
    const bool is_plain = before.is_identifier() &&
                          (previous_ == 0 || !IsOneOf(tokens_[previous_ - 1].text, {"::", "~"}));
    current_->name = is_plain ? std::optional(previous_) : std::nullopt;
  }

  void Open(size_t index) {
    const bool is_outermost = braces_ == 0 && parentheses_ == 0;
    if (is_outermost && (is_namespace_ || tokens_[previous_].kind == tok::string_literal)) {
      ++namespaces_;
      return End(index);
    }
    if (is_outermost && !current_->body) current_->body = index;
    ++braces_;
  }

  void Close(size_t index) {
    if (braces_ == 0) {
      is_balanced_ = namespaces_-- > 0;
    } else if (--braces_ > 0 || parentheses_ != 0 || angles_ > 0) {
      return;
    }
    End(index);
  }

  void End(size_t index) {
    current_->end = index + 1;
    if (is_other_ || is_namespace_) current_->name.reset();
    declarations_.push_back(*std::exchange(current_, std::nullopt));
    angles_ = 0;
    is_namespace_ = is_other_ = false;
  }

  const std::vector<RawToken>& tokens_;
  std::vector<Outlined> declarations_;
  std::optional<Outlined> current_;
  size_t previous_ = 0;
  int braces_ = 0;
  int parentheses_ = 0;
  int angles_ = 0;
  int namespaces_ = 0;
  bool is_namespace_ = false;
  bool is_other_ = false;  // than a plain function
  bool is_balanced_ = true;
};

OutlinedFile OutlineFile(const std::string& text, bool is_library) {
  OutlinedFile file = {LexRaw(text, PlainCpp()), is_library, {}};
  if (!is_library) file.declarations = Outliner(file.tokens).Run();
  return file;
}

}  // namespace

Outline OutlineOf(const Slice& slice) {
  std::set<std::string> libraries;
  for (const NamedText& header : slice.head.headers) libraries.insert(header.name);
  Outline outline = {OutlineFile(slice.main, false)};
  for (const auto& [name, text] : slice.headers)
    outline.push_back(OutlineFile(text, libraries.contains(name)));
  return outline;
}

std::string_view DirectiveAt(const std::vector<RawToken>& tokens, size_t index) {
  const size_t hash = tokens[index].directive;
  if (hash == RawToken::kNoDirective || hash + 1 == tokens.size()) return "";
  return tokens[hash + 1].text;
}

}  // namespace hotjit::compiler

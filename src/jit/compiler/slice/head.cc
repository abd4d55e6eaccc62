#include "src/jit/compiler/slice/head.h"

#include <set>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Whether the file starts with `#ifndef NAME` and a bare `#define NAME`.
bool IsGuard(const Editor& editor, size_t hash) {
  constexpr size_t kDefine = 3;
  return hash == 0 && editor.DirectiveOf(0) == "ifndef" && editor.tokens().size() > kDefine &&
         editor.DirectiveOf(kDefine) == "define" &&
         editor.DirectiveOf(kDefine, 2) == editor.DirectiveOf(0, 2) &&
         editor.DirectiveOf(kDefine, 3).empty();
}

}  // namespace

void HeadFinder::NoteToken(const Editor& editor, size_t index) {
  const RawToken& token = editor.tokens()[index];
  if (token.directive == index) NoteDirective(editor, index);
  if (token.directive == RawToken::kNoDirective) NoteCode(token);
}

void HeadFinder::NoteInclude(std::string lines) {
  if (!is_body_.empty() || Least() == Condition::kOfOneHalf) AddObstacle("");
  steps_.push_back({Step::Kind::kInclude, "", std::move(lines)});
}

HeadFinder::Condition HeadFinder::Judge(const Editor& editor, size_t hash) const {
  if (IsGuard(editor, hash)) return Condition::kGuard;
  for (size_t i = hash + 2, last = editor.EndOfDirective(hash); i <= last; ++i) {
    const std::string& word = editor.tokens()[i].text;
    const bool is_compilers =
        word.starts_with("__") &&
        !IsOneOf(word, {"__CUDACC__", "__NVCC__", "__has_include", "__HIP_PLATFORM_AMD__"});
    if (is_compilers || macros_of_one_half_.contains(word) ||
        (word != "defined" && library_names_.contains(word))) {
      return Condition::kOfOneHalf;
    }
  }
  return Condition::kOfBothHalves;
}

HeadFinder::Condition HeadFinder::Least() const {
  return conditions_.empty() ? Condition::kGuard : std::ranges::max(conditions_);
}

void HeadFinder::NoteDirective(const Editor& editor, size_t hash) {
  const std::string_view name = editor.DirectiveOf(hash);
  const std::string operand(editor.DirectiveOf(hash, 2));
  if (IsOneOf(name, {"if", "ifdef", "ifndef"})) {
    conditions_.push_back(Judge(editor, hash));
  } else if (name.starts_with("el") && !conditions_.empty()) {
    conditions_.back() = std::max(conditions_.back(), Judge(editor, hash));
  } else if (name == "endif" && !conditions_.empty()) {
    conditions_.pop_back();
  } else if (name == "pragma" && IsOneOf(operand, {"pack", "pop_macro"})) {
    AddObstacle("");
  } else if (IsOneOf(name, {"define", "undef"}) && !operand.empty()) {
    if (Least() == Condition::kOfOneHalf) macros_of_one_half_.insert(operand);
    const bool is_conditional = Least() != Condition::kGuard;
    steps_.push_back({is_conditional ? Step::Kind::kObstacle : Step::Kind::kMacro, operand,
                      editor.SpellDirective(hash)});
  }
}

// The host pass has checked its own half, but skipped the bodies of device functions. Those of a
// header may call what the user has declared before it.
void HeadFinder::NoteCode(const RawToken& token) {
  namespace tok = clang::tok;
  const bool is_global = open_parentheses_ == 0 && (is_body_.empty() || !is_body_.back());
  if (is_global &&
      (token.text == "operator" || (last_.text == "using" && token.text == "namespace")))
    AddObstacle("");
  if (is_global && last_.text == "namespace" && token.is_identifier()) AddObstacle(token.text);
  if (is_global && last_.is_identifier() && token.kind == tok::l_paren &&
      !last_.text.starts_with("__") &&
      !IsOneOf(last_.text, {"alignas", "decltype", "noexcept", "sizeof", "static_assert"})) {
    AddObstacle(last_.text);
  }
  if (token.kind == tok::l_brace)
    is_body_.push_back(!is_global || (last_.text != "namespace" && last_.text != "\"C\""));
  if (token.kind == tok::r_brace && !is_body_.empty()) is_body_.pop_back();
  if (token.kind == tok::l_paren) ++open_parentheses_;
  if (token.kind == tok::r_paren && open_parentheses_ > 0) --open_parentheses_;
  last_ = token;
}

std::string HeadFinder::Write(const std::string& preamble, const Facts& toolkit) const {
  // A name matters if the headers mention it, or a macro that matters does.
  std::set<std::string> named_by_macros;
  const auto matters = [&](const Step& step) {
    return step.name.empty() || toolkit.Has(Fact::kMentions, step.name) ||
           library_names_.contains(step.name) || named_by_macros.contains(step.name);
  };
  for (size_t known = SIZE_MAX; std::exchange(known, named_by_macros.size()) != known;) {
    for (const Step& step : steps_) {
      if (step.kind != Step::Kind::kMacro || !matters(step)) continue;
      for (RawToken& token : LexRaw(step.lines, PlainCpp()))
        named_by_macros.insert(std::move(token.text));
    }
  }

  std::string text;
  std::string waiting;  // macros that no #include has followed yet
  std::set<std::string> macros;
  std::set<std::string> waiting_macros;
  const auto add = [&](const std::string& includes) {
    text += std::exchange(waiting, "") + includes + "\n";
    macros.merge(waiting_macros);
  };
  for (size_t i = 0; i <= steps_.size(); ++i) {
    if (i == preamble_ && !preamble.empty()) add(preamble);
    if (i == steps_.size()) break;
    const Step& step = steps_[i];
    if (step.kind == Step::Kind::kInclude) {
      add(step.lines);
    } else if (matters(step)) {
      if (step.kind == Step::Kind::kObstacle) break;
      waiting += step.lines + "\n";
      waiting_macros.insert(step.name);
    }
  }
  // The slice's own directives will define them again, each at its place.
  for (const std::string& macro : macros) text += "#undef " + macro + "\n";
  return text;
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/slice/macro_stack.h"

#include "src/support/text.h"

namespace hotjit::compiler {

std::string MacroStack::Note(const Editor& editor, size_t hash) {
  const std::string operand(editor.DirectiveOf(hash, 2));
  const std::string_view directive = editor.DirectiveOf(hash);
  if (StartsWithAny(directive, {"el", "endif"}) && branches_.size() > 1) branches_.pop_back();
  if (StartsWithAny(directive, {"if", "el"})) branches_.push_back(++last_number_);
  if (directive == "define") definitions_[operand].insert(editor.SpellDirective(hash));
  if (directive != "pragma" || !IsOneOf(operand, {"push_macro", "pop_macro"})) return "";
  const std::string name = llvm::StringRef(editor.DirectiveOf(hash, 4)).trim('"').str();
  std::vector<Pushed>& stack = stacks_[name];
  if (operand == "push_macro") {
    stack.push_back(
        {"HOTJIT_PUSHED_" + std::to_string(++last_number_), definitions_[name], branches_.back()});
    const std::string& witness = stack.back().witness;
    return "#undef " + witness + "\n#ifdef " + name + "\n#define " + witness + "\n#endif\n";
  }
  // This leads to the fallback.
  std::string error = "#error a slice cannot tell what pop_macro makes of " + name + "\n";
  if (stack.empty() || stack.back().branch != branches_.back()) return error;
  const Pushed pushed = std::move(stack.back());
  stack.pop_back();
  definitions_[name] = pushed.definitions;
  const std::string definition =
      pushed.definitions.size() == 1 ? *pushed.definitions.begin() : error;
  return "#undef " + name + "\n#ifdef " + pushed.witness + "\n" + definition + "\n#endif\n";
}

}  // namespace hotjit::compiler

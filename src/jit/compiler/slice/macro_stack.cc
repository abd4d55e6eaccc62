#include "src/jit/compiler/slice/macro_stack.h"

#include "src/support/text.h"

namespace hotjit::compiler {

std::string MacroStack::Note(const Editor& editor, size_t hash) {
  const std::string operand(editor.DirectiveOf(hash, 2));
  if (editor.DirectiveOf(hash) == "define")
    definitions_[operand].insert(editor.SpellDirective(hash));
  if (editor.DirectiveOf(hash) != "pragma" || !IsOneOf(operand, {"push_macro", "pop_macro"}))
    return "";
  const std::string name = llvm::StringRef(editor.DirectiveOf(hash, 4)).trim('"').str();
  std::vector<Pushed>& stack = stacks_[name];
  if (operand == "push_macro") {
    stack.push_back({"HOTJIT_PUSHED_" + std::to_string(pushes_++), definitions_[name]});
    const std::string& witness = stack.back().witness;
    return "#undef " + witness + "\n#ifdef " + name + "\n#define " + witness + "\n#endif\n";
  }
  if (stack.empty()) return "";
  const Pushed pushed = std::move(stack.back());
  stack.pop_back();
  definitions_[name] = pushed.definitions;
  // The error leads to the fallback.
  const std::string definition = pushed.definitions.size() == 1
                                     ? *pushed.definitions.begin()
                                     : "#error a slice cannot tell what pop_macro makes of " + name;
  return "#undef " + name + "\n#ifdef " + pushed.witness + "\n" + definition + "\n#endif\n";
}

}  // namespace hotjit::compiler

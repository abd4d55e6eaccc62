#include "src/jit/variants/variables.h"

namespace hotjit {
namespace {

[[noreturn]] void RefuseCopy(const Variant& variant, const UsedVariable& variable,
                             const std::string& other_user) {
  const std::string problem = "'" + variant.name +
                              "' would be a library of its own, with a second copy of " +
                              variable.description + ", which " + other_user + " also uses. ";
  throw CompileError(
      problem + (variant.macros.empty()
                     ? "List the instantiations that use it in functions=, as in functions=[\"" +
                           variant.name + "\"]"
                     : "Pass that state as an argument, or make the macros template parameters and "
                       "list the instantiations in functions="));
}

}  // namespace

void VariableUses::Claim(const Variant& variant, const Interface& interface) {
  const std::string& symbol = interface.bindings.at(0).symbol;
  for (const UsedVariable& variable : interface.variables) {
    if (variable.is_shared) RefuseCopy(variant, variable, "the module");
    for (auto [next, end] = uses_.equal_range(variable.id); next != end; ++next) {
      const Use& use = next->second;
      if (use.symbol != symbol && (use.may_write || variable.may_write))
        RefuseCopy(variant, variable, "'" + use.name + "'");
    }
  }
  for (const UsedVariable& variable : interface.variables)
    uses_.insert({variable.id, {symbol, variant.name, variable.may_write}});
}

}  // namespace hotjit

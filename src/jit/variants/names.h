// One instantiation has many names, and without the sources no compiler can tell which are the
// same. So the two functions that end in "InFull" bring the usual ones into one form.
#ifndef HOTJIT_JIT_VARIANTS_NAMES_H_
#define HOTJIT_JIT_VARIANTS_NAMES_H_

#include <hotjit/jit_module.h>

#include <string>
#include <vector>

namespace hotjit {

std::string WithoutSpaces(std::string name);

// The template that a name such as "scale<float>" is of, or null.
const Template* FindTemplate(const std::vector<Template>& templates, const std::string& name);

// With the defaults that it leaves out, where those are plain enough.
std::string SpellNameInFull(const Variant& variant, const Template& source);
// Empty if the symbol is no instantiation's.
std::string SpellSymbolInFull(const std::string& symbol, const Template& source);

}  // namespace hotjit

#endif  // HOTJIT_JIT_VARIANTS_NAMES_H_

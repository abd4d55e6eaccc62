// Keeps each of a module's variables in one library.
#ifndef HOTJIT_JIT_VARIANTS_VARIABLES_H_
#define HOTJIT_JIT_VARIANTS_VARIABLES_H_

#include <hotjit/jit_module.h>

#include <map>
#include <string>

#include "src/runtime/interface.h"

namespace hotjit {

// For the variants of one module that have the same macros.
class VariableUses {
 public:
  // Throws CompileError if the variant would get its own copy of a variable that it must share.
  void Claim(const Variant& variant, const Interface& interface);

 private:
  struct Use {
    std::string symbol;
    std::string name;
    bool may_write;
  };

  std::multimap<uint64_t, Use> uses_;  // by variable
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_VARIANTS_VARIABLES_H_

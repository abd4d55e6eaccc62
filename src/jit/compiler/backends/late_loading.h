#ifndef HOTJIT_JIT_COMPILER_BACKENDS_LATE_LOADING_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_LATE_LOADING_H_

#include <set>
#include <string>

#include "src/jit/compiler/device/device_code.h"

namespace hotjit::compiler {

class TranslationUnit;

// What device code would share with other kernels in an eager build, by unqualified names.
struct Sharing {
  // The variables that it uses, and the functions that were not inlined, whose code may depend on
  // their other callers.
  std::set<std::string> names;
  bool has_function_pointers = false;  // then names cannot tell
  // For each of the code's symbols, the variables that it leads to.
  std::vector<std::vector<std::string>> variables;
};

// What lazy kernels need of a vendor.
class LateLoading {
 public:
  virtual ~LateLoading() = default;

  // Makes the unit's constructor call HotjitAddLazySource (<hotjit/lazy_hooks.h>) in place of
  // registering its `count` entities.
  virtual void PostponeRegistration(TranslationUnit& unit, size_t count,
                                    const std::string& source_name) const = 0;

  // `users_words` are the identifiers of the slice.
  virtual Sharing FindSharing(const DeviceCode& code,
                              const std::set<std::string>& users_words) const = 0;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_LATE_LOADING_H_

#ifndef HOTJIT_JIT_COMPILER_BACKENDS_LATE_LOADING_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_LATE_LOADING_H_

#include <set>
#include <string>

#include "src/jit/compiler/device/device_code.h"

namespace hotjit::compiler {

class TranslationUnit;

// What lazy kernels need of a vendor.
class LateLoading {
 public:
  virtual ~LateLoading() = default;

  // Makes the unit's constructor call HotjitAddLazySource (src/jit/lazy/lazy_kernels.h) in place of
  // registering its `count` entities.
  virtual void PostponeRegistration(TranslationUnit& unit, size_t count,
                                    const std::string& source_name) const = 0;

  // Adds the unqualified names of what the code would share with other kernels in an eager build:
  // the variables that it uses, and the functions that were not inlined, whose code may depend on
  // their other callers. Returns false if names cannot tell, as with pointers to functions.
  virtual bool AddSharedNames(const DeviceCode& code, std::set<std::string>& names) const = 0;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_LATE_LOADING_H_

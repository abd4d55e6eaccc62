#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CONTAINER_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CONTAINER_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"

namespace clang {
class ValueDecl;
}

namespace llvm {
class CallInst;
}

namespace hotjit::compiler {

class TranslationUnit;

// How device code is packed into a library, and registered with the vendor's runtime.
class DeviceContainer {
 public:
  virtual ~DeviceContainer() = default;

  // The fat binary: one source's code for all of its targets.
  virtual std::string Pack(const std::vector<DeviceCode>& codes) const = 0;
  // The vendor's tools look for fat binaries in this section of a library.
  virtual const char* section() const = 0;
  virtual unsigned alignment() const = 0;

  // Corrects what Clang has written to register a unit's device code.
  virtual void CorrectRegistration(TranslationUnit& /*unit*/) const {}
  // Likewise, for the call that registers one kernel or variable. Throws BuildStopped if it cannot
  // be registered.
  virtual void CorrectRegistrationOf(const clang::ValueDecl& /*entity*/, llvm::CallInst& /*call*/,
                                     TranslationUnit& /*unit*/) const {}
  // Whether this is a __managed__ variable that Clang took for a plain one.
  virtual bool IsManaged(const clang::ValueDecl& /*entity*/) const { return false; }
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CONTAINER_H_

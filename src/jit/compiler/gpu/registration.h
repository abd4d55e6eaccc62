#ifndef HOTJIT_JIT_COMPILER_GPU_REGISTRATION_H_
#define HOTJIT_JIT_COMPILER_GPU_REGISTRATION_H_

#include <clang/AST/Decl.h>

#include <string>
#include <vector>

#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

// Clang writes the constructor that registers kernels and device variables with the runtime. This
// points it at a second object for the device code and the device's names, so that the host half
// can be compiled before those are known.
class Registration {
 public:
  explicit Registration(TranslationUnit& unit);

  // The kernels and variables that host code can reach.
  const std::vector<const clang::ValueDecl*>& entities() const { return entities_; }

  // Their names in device code that Clang compiles.
  const std::vector<std::string>& clang_symbols() const { return clang_symbols_; }

  // The second object. `symbols` has one name for each entity.
  std::string EmitObject(const std::string& fatbin, const std::vector<std::string>& symbols);

 private:
  std::string SymbolFor(const std::string& part) const;
  llvm::Constant* Declare(const std::string& part);

  TranslationUnit& unit_;
  std::vector<const clang::ValueDecl*> entities_;
  std::vector<std::string> clang_symbols_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_REGISTRATION_H_

#ifndef HOTJIT_JIT_COMPILER_BACKENDS_LANGUAGE_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_LANGUAGE_H_

#include <string>
#include <vector>

#include "src/jit/client/protocol.h"
#include "src/jit/compiler/frontend/origins.h"

namespace clang {
class Preprocessor;
}

namespace hotjit::compiler {

class TranslationUnit;

// How Clang must read and compile a vendor's dialect of C++.
class GpuLanguage {
 public:
  virtual ~GpuLanguage() = default;

  // Clang's flags for both the host pass and the device pass over a GPU source.
  virtual std::vector<std::string> Flags(const Job& job) const = 0;
  virtual std::vector<std::string> HostPassFlags() const = 0;
  // The -D flags for what the vendor's compiler would define for a source in `language`.
  virtual std::vector<std::string> Macros(const Job& job, Language language) const = 0;
  // Makes the user's files take the branches that they take under the vendor's compiler.
  virtual void PoseAsVendorCompiler(clang::Preprocessor& /*preprocessor*/,
                                    const Origins& /*origins*/) const {}
  // Corrects what its search folder says of a header, if it is the vendor's.
  virtual void Classify(Header& /*header*/) const {}
  // Corrects the calls that Clang has written for a unit's launches, before any other change.
  virtual void CorrectLaunches(TranslationUnit& /*unit*/) const {}
  // Changes a unit's LLVM IR, after all other changes and before it is optimised.
  virtual void FinishHostCode(TranslationUnit& /*unit*/) const {}
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_LANGUAGE_H_

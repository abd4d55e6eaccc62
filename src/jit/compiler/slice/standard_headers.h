// Which of the C++ library's headers a slice may get, and which of them declares a name.
#ifndef HOTJIT_JIT_COMPILER_SLICE_STANDARD_HEADERS_H_
#define HOTJIT_JIT_COMPILER_SLICE_STANDARD_HEADERS_H_

#include <map>
#include <string>

#include "src/jit/compiler/parse/translation_unit.h"
#include "src/jit/compiler/words.h"

namespace hotjit::compiler {

// Those that most kernels' use of the library comes down to, and that are quick to read.
extern const Words kLightStandardHeaders;

bool IsReadableStandardHeader(llvm::StringRef name);

// A class may be declared in one header and defined in another.
const clang::Decl& DefinitionOf(const clang::Decl& declaration);

class StandardHeaders {
 public:
  explicit StandardHeaders(const TranslationUnit& unit) : unit_(unit) {}

  // The header to read for a declaration. Empty if it is not the library's, or is in a part that
  // only host code can use.
  const std::string& HeaderOf(const clang::Decl& declaration);

 private:
  const TranslationUnit& unit_;
  std::map<const Header*, std::string> known_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_STANDARD_HEADERS_H_

// After the vendor's compiler has refused a slice, the fault may be the slice's. Clang's device
// back end could tell, but may first need a minute to precompile its headers. So the host pass,
// whose headers are ready, reads the source again with the bodies of its device functions.
#ifndef HOTJIT_JIT_COMPILER_DEVICE_SECOND_OPINION_H_
#define HOTJIT_JIT_COMPILER_DEVICE_SECOND_OPINION_H_

#include <optional>
#include <string>
#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

class SecondOpinion {
 public:
  // `device_macros` are directives that make the source take its branches for device code.
  SecondOpinion(const TranslationUnit& unit, const std::string& device_macros);

  // Whether Clang refuses the same line.
  bool Confirms(const Problem& error) const;
  // The first call of a host function from device code.
  const std::optional<Problem>& host_call() const { return host_call_; }

 private:
  class Listener;

  std::vector<Place> places_;         // of all errors and their notes
  std::vector<Place> syntax_errors_;  // which another compiler may notice only further on
  std::optional<Problem> host_call_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_SECOND_OPINION_H_

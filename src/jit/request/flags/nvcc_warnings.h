#ifndef HOTJIT_JIT_REQUEST_FLAGS_NVCC_WARNINGS_H_
#define HOTJIT_JIT_REQUEST_FLAGS_NVCC_WARNINGS_H_

#include <string>
#include <vector>

#include "src/jit/request/request.h"

namespace hotjit {

// The flags of nvcc that decide which warnings fail a build. Each function throws CompileError,
// naming the flag, for one that cannot be honoured.
class NvccWarnings {
 public:
  // `kind` is one value of -Werror.
  void MakeFatal(const std::string& kind);
  void SilenceDeprecation() { silences_deprecation_ = true; }
  // The value of -Xcudafe.
  void AddFrontEndOptions(const std::string& value);

  void AddTo(Request& request, bool are_disabled) const;

 private:
  bool are_all_fatal_ = false;
  bool silences_deprecation_ = false;
  std::vector<std::string> host_;
  std::vector<std::string> device_;
  std::vector<std::string> suppressed_;  // numbers, or the front end's names for them
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_NVCC_WARNINGS_H_

#ifndef HOTJIT_JIT_REQUEST_FLAGS_NVCC_TARGETS_H_
#define HOTJIT_JIT_REQUEST_FLAGS_NVCC_TARGETS_H_

#include <string>
#include <vector>

#include "src/jit/request/request.h"

namespace hotjit {

// What nvcc's -arch, -code and -gencode ask for.
class NvccTargets {
 public:
  void SetArch(const std::string& value) { plain_.arch = value; }
  void AddCode(const std::string& value);
  void AddGencode(const std::string& value);

  // Returns the targets, not yet normalised, and tells `request` what each is compiled for.
  // Throws CompileError for code that cannot be made from its arch.
  std::vector<std::string> Resolve(Request& request) const;

 private:
  struct Group {
    std::string arch;
    std::vector<std::string> codes;
  };

  Group plain_;  // from -arch and -code
  std::vector<Group> gencodes_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_NVCC_TARGETS_H_

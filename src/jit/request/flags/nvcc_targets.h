#ifndef HOTJIT_JIT_REQUEST_FLAGS_NVCC_TARGETS_H_
#define HOTJIT_JIT_REQUEST_FLAGS_NVCC_TARGETS_H_

#include <string>
#include <vector>

#include "src/jit/request/request.h"

namespace hotjit {

// What nvcc's -arch, -code and -gencode ask for.
class NvccTargets {
 public:
  void SetArch(const std::string& value) { plain_.arch = AsCubin(value); }
  void AddCode(const std::string& value);
  void AddGencode(const std::string& value);
  // Whether a target such as lto_90 has asked for link-time optimisation.
  bool names_lto_ir() const { return names_lto_ir_; }

  // Returns the targets, not yet normalised, and tells `request` what each is compiled for.
  // Throws CompileError for code that cannot be made from its arch.
  std::vector<std::string> Resolve(Request& request) const;

 private:
  struct Group {
    std::string arch;
    std::vector<std::string> codes;
  };

  // A module is always linked, so lto_90 ends as sm_90.
  std::string AsCubin(const std::string& target);

  bool names_lto_ir_ = false;
  Group plain_;  // from -arch and -code
  std::vector<Group> gencodes_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_NVCC_TARGETS_H_

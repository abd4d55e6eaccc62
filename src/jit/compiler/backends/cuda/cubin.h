#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_CUBIN_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_CUBIN_H_

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"

namespace hotjit::compiler {

// Reads what the assembler recorded. It points into `image`.
class Cubin {
 public:
  explicit Cubin(const std::string& image);

  std::optional<llvm::StringRef> Section(llvm::StringRef name) const;
  // The names of the functions and variables that it defines.
  std::vector<std::string> Symbols() const;
  // Only their parameter sizes are filled in.
  std::map<std::string, KernelCode> Kernels() const;

 private:
  llvm::StringMap<llvm::StringRef> sections_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_CUBIN_H_

#ifndef HOTJIT_JIT_COMPILER_GPU_CUBIN_H_
#define HOTJIT_JIT_COMPILER_GPU_CUBIN_H_

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace hotjit::compiler {

// Reads what the assembler recorded. It points into `image`.
class Cubin {
 public:
  explicit Cubin(const std::string& image);

  std::optional<llvm::StringRef> Section(llvm::StringRef name) const;
  // By position. Nothing, if there is no such kernel.
  std::optional<std::map<size_t, uint64_t>> ParameterSizes(const std::string& symbol) const;

 private:
  llvm::StringMap<llvm::StringRef> sections_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_CUBIN_H_

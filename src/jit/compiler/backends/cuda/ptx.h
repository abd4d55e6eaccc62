#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTX_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTX_H_

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <map>
#include <string>

namespace hotjit::compiler {

// A function or variable that a PTX module declares outside of any function.
struct PtxSymbol {
  enum class Linkage : uint8_t { kLocal, kVisible, kWeak, kExtern };
  Linkage linkage = Linkage::kLocal;
  bool is_managed = false;
};

std::map<std::string, PtxSymbol> ReadPtxSymbols(llvm::StringRef ptx);

// Whether a symbol is named anywhere but in its declaration.
bool IsUsedInPtx(llvm::StringRef ptx, llvm::StringRef name);

// Gives symbols other names. Every line keeps its number.
std::string RenameInPtx(llvm::StringRef ptx, const std::map<std::string, std::string>& new_names);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTX_H_

#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTX_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTX_H_

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace hotjit::compiler {

// A function or variable that a PTX module declares outside of any function.
struct PtxSymbol {
  enum class Linkage : uint8_t { kLocal, kVisible, kWeak, kExtern };
  Linkage linkage = Linkage::kLocal;
  bool is_managed = false;
  std::string kind = {};  // ".entry", ".func", ".global", ".const" or ".shared"
};

std::map<std::string, PtxSymbol> ReadPtxSymbols(llvm::StringRef ptx);

// Whether a symbol is named anywhere but in its declaration.
bool IsUsedInPtx(llvm::StringRef ptx, llvm::StringRef name);

struct PtxUses {
  // The global and constant variables and the device functions that it both defines and uses.
  std::set<std::string> symbols;
  bool has_function_pointers = false;  // it takes a function's address, or calls through one
};
PtxUses ReadPtxUses(llvm::StringRef ptx);

// Gives symbols other names. Every line keeps its number.
std::string RenameInPtx(llvm::StringRef ptx, const std::map<std::string, std::string>& new_names);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTX_H_

#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTX_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTX_H_

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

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
  // For each function or variable, the device functions and the global and constant variables
  // that it names. Only those that the module defines count.
  std::map<std::string, std::set<std::string>> by_user;
  std::set<std::string> variables;
  bool has_function_pointers = false;  // it takes a function's address, or calls through one

  // Those that a symbol leads to, or is.
  std::vector<std::string> VariablesBehind(const std::string& symbol) const;
};
PtxUses ReadPtxUses(llvm::StringRef ptx);

// Gives symbols other names. Every line keeps its number.
std::string RenameInPtx(llvm::StringRef ptx, const std::map<std::string, std::string>& new_names);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTX_H_

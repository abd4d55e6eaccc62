#ifndef HOTJIT_JIT_COMPILER_WORDS_H_
#define HOTJIT_JIT_COMPILER_WORDS_H_

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <vector>

namespace hotjit::compiler {

// A list of string literals, in the tables that describe a vendor or a library.
using Words = std::vector<llvm::StringRef>;

inline bool HasAnyPrefix(llvm::StringRef text, const Words& prefixes) {
  return llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return text.starts_with(prefix); });
}

inline bool HasAnyPart(llvm::StringRef text, const Words& parts) {
  return llvm::any_of(parts, [&](llvm::StringRef part) { return text.contains(part); });
}

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_WORDS_H_

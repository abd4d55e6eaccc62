#ifndef HOTJIT_JIT_COMPILER_SLICE_PLACED_MACROS_H_
#define HOTJIT_JIT_COMPILER_SLICE_PLACED_MACROS_H_

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <string>
#include <vector>

namespace hotjit::compiler {

// Finds the macros whose expansion depends on the line that it stands on, as that of assert does.
class PlacedMacros {
 public:
  void NoteDefinition(llvm::StringRef macro, llvm::StringRef word_in_it) {
    macros_by_word_[word_in_it].push_back(macro.str());
  }

  // `known` are others of the kind.
  llvm::StringSet<> Find(std::vector<std::string> known = {}) const {
    known.insert(known.end(), {"__LINE__", "assert"});
    llvm::StringSet<> placed;
    for (size_t i = 0; i < known.size(); ++i) {
      const auto users = macros_by_word_.find(known[i]);
      if (placed.insert(known[i]).second && users != macros_by_word_.end())
        known.insert(known.end(), users->second.begin(), users->second.end());
    }
    return placed;
  }

 private:
  llvm::StringMap<std::vector<std::string>> macros_by_word_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_PLACED_MACROS_H_

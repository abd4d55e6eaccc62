// What this process has made of a module since it was loaded, for a module file to hold.
#ifndef HOTJIT_JIT_VARIANTS_HISTORY_H_
#define HOTJIT_JIT_VARIANTS_HISTORY_H_

#include <map>
#include <string>

#include "src/jit/module_file/format.h"

namespace hotjit {

class Library;

// Both are empty for a variant that was only built into the cache.
struct MadeVariant {
  SavedLibrary library;
  std::string symbol;
};

struct History {
  std::map<VariantName, MadeVariant> variants;  // by the names that they were asked for by
  std::map<std::string, std::string> choices;
  // One was wanted that nothing here can build, so a choice may have missed the best.
  bool lacks_variants = false;
};

// The process's mutex guards it.
inline History& HistoryOf(const Library& module) {
  static auto* const kHistories = new std::map<const Library*, History>;
  return (*kHistories)[&module];
}

}  // namespace hotjit

#endif  // HOTJIT_JIT_VARIANTS_HISTORY_H_

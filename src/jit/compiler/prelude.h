#ifndef HOTJIT_JIT_COMPILER_PRELUDE_H_
#define HOTJIT_JIT_COMPILER_PRELUDE_H_

#include <memory>
#include <string>
#include <vector>

#include "cache/inputs.h"
#include "src/jit/compiler/file_system.h"
#include "src/jit/compiler/report.h"

namespace hotjit::compiler {

// The headers that every source sees, precompiled.
struct Prelude {
  std::string source;  // what `precompiled` was made from; Clang may ask for it again
  std::string precompiled;
  std::vector<std::string> included_names;
  std::vector<std::string> tested_macros;  // sorted
  // The larger inline functions of a dialect's headers, compiled once. Modules link it.
  std::string support_object;
  std::vector<std::string> support_symbols;  // sorted
  cache::Inputs inputs;
  std::string path;  // in the cache
};

inline const std::string kPreludeSourcePath = kVirtualDirectory + "/prelude.h";

std::vector<std::string> PreludeHeaders(const Job& job, const Unit& unit);

// Puts it into the cache and keeps nothing in memory, so that the next has all the room.
void PrecompileIfMissing(const Job& job, const Unit& unit, const HostFlags& flags, Report& report);

// Takes it from memory or the cache, or builds it, and tells `recorder` what it depends on. Clang's
// own checks of a precompiled header are to be turned off: this has made them.
std::shared_ptr<const Prelude> GetPrelude(const Job& job, const Unit& unit, const HostFlags& flags,
                                          cache::InputRecorder& recorder, Report& report);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_PRELUDE_H_

// The stage "headers": from a source's flags to the precompiled header that its parse starts from.
#ifndef HOTJIT_JIT_COMPILER_HEADERS_PRELUDE_H_
#define HOTJIT_JIT_COMPILER_HEADERS_PRELUDE_H_

#include <memory>
#include <string>
#include <vector>

#include "cache/inputs.h"
#include "src/jit/compiler/frontend/unit_source.h"
#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// The headers that every source sees, precompiled.
struct Prelude {
  std::string source;  // what `precompiled` was made from; Clang may ask for it again
  std::string precompiled;
  std::vector<std::string> included_names;  // as its #include directives spell them
  std::vector<std::string> tested_macros;   // the names in its #if directives, sorted
  // The larger inline functions of a dialect's headers, compiled once. Modules link it.
  std::string support_object;
  std::vector<std::string> support_symbols;  // sorted
  cache::Inputs inputs;
  std::string path;  // in the cache
};

// Takes it from memory or from the cache, or makes it, and records the files that it depends on.
// This checks that it is up to date, so Clang need not.
std::shared_ptr<const Prelude> GetPrelude(Session& session, const UnitSource& source);

// If the request's preludes are large, puts those that are missing into the cache, one at a time.
// Making one takes over a gigabyte, which would otherwise add to the memory of a build under way.
void PrecompileLargePreludes(Session& session, const std::vector<UnitSource>& sources);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HEADERS_PRELUDE_H_

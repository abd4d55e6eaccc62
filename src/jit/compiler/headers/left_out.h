#ifndef HOTJIT_JIT_COMPILER_HEADERS_LEFT_OUT_H_
#define HOTJIT_JIT_COMPILER_HEADERS_LEFT_OUT_H_

#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// Whether the parts of a package's prelude could have the name that the build's first error misses.
// Preprocessing them tells that in seconds, where precompiling them for a typo would take a minute.
bool PackageMayHaveMissingName(const Session& failed);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HEADERS_LEFT_OUT_H_

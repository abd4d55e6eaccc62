// A module with lazy kernels has a twin: the same request, built whole. The twin serves in its
// place wherever it is in the cache, and it is what leaves the machine.
#ifndef HOTJIT_JIT_LAZY_EAGER_TWIN_H_
#define HOTJIT_JIT_LAZY_EAGER_TWIN_H_

#include <optional>
#include <string>

#include "src/jit/plan.h"

namespace hotjit {

// Sets the request's switch, if the options or HOTJIT_LAZY_KERNELS ask for it and the twin misses.
void ChooseLaziness(Plan& plan);

// For Description::eager_order.
std::string WriteEagerOrder(const Plan& plan);

// Finds or builds the twin of an entry, given as its bytes. Nothing if that entry has no lazy
// kernels. Throws CompileError if the build fails, or the files or tools have changed since the
// entry's.
std::optional<BuildInfo> BuildEagerTwin(std::string_view entry);

}  // namespace hotjit

#endif  // HOTJIT_JIT_LAZY_EAGER_TWIN_H_

// Lazy kernels in the caller's process: compiles and registers each when it is first used.
#ifndef HOTJIT_JIT_LAZY_LAZY_KERNELS_H_
#define HOTJIT_JIT_LAZY_LAZY_KERNELS_H_

#include "src/jit/plan.h"

namespace hotjit {

// To be called before a module with lazy sources is loaded, since its constructors may launch.
void ExpectLazySources(const Plan& plan, std::vector<NamedText> sources);

}  // namespace hotjit

#endif  // HOTJIT_JIT_LAZY_LAZY_KERNELS_H_

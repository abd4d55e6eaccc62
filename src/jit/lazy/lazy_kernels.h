// Lazy kernels in the caller's process: compiles and registers each when it is first used.
#ifndef HOTJIT_JIT_LAZY_LAZY_KERNELS_H_
#define HOTJIT_JIT_LAZY_LAZY_KERNELS_H_

#include <hotjit/export.h>

#include <cstdint>

#include "src/jit/plan.h"

namespace hotjit {

// To be called before a module with lazy sources is loaded, since its constructors may launch.
void ExpectLazySources(const Plan& plan, std::vector<NamedText> sources);

}  // namespace hotjit

// What such a module calls. It is never in a bundle or a remote, so these may change.
extern "C" {

// Registers a fat binary, and those of the source's entities whose symbol is not null. `wrapper` is
// three words, with the fat binary in the second. The function fills in the first.
using HotjitRegisterLate = void (*)(const void** wrapper, const char* const* symbols);

// From a constructor. `addresses` are those of the entities on the host.
HOTJIT_API void HotjitAddLazySource(const char* name, const void* const* addresses, uint64_t count,
                                    HotjitRegisterLate register_late);

// Before the runtime is given `pointer`, which may be an entity's address. If `offset` is not
// negative, it is a struct that may hold one there. Unless it `can_throw`, an error is printed.
HOTJIT_API void HotjitPrepareDeviceCode(const void* pointer, int offset, int can_throw);
}

#endif  // HOTJIT_JIT_LAZY_LAZY_KERNELS_H_

// What a module with lazy kernels calls. These are not for programs: such a module is never in a
// bundle or a remote, so they may change in any release.
#ifndef HOTJIT_LAZY_HOOKS_H_
#define HOTJIT_LAZY_HOOKS_H_

#include <hotjit/export.h>

#include <cstdint>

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

#endif  // HOTJIT_LAZY_HOOKS_H_

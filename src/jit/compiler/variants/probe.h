// Checks that a variant is what its caller asked for.
#ifndef HOTJIT_JIT_COMPILER_VARIANTS_PROBE_H_
#define HOTJIT_JIT_COMPILER_VARIANTS_PROBE_H_

#include "src/jit/compiler/exports/code_injector.h"
#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

// What diagnostics call the text of the name that was asked for.
inline constexpr const char* kLabelOfVariant = "instantiation";

// For an instantiation that does not exist, Clang says only that it has no address. So its name is
// first parsed where nothing resolves it, and the next step gives the reasons at the template.
void AddProbe(const std::string& name, CodeInjector& injector);
bool CheckProbe(const std::string& name, clang::Sema& sema);

// Reports each of a variant's macros that the source defines for itself, and so does not vary.
void CheckMacrosAreKept(const Request& request, clang::Sema& sema, const Origins& origins);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_VARIANTS_PROBE_H_

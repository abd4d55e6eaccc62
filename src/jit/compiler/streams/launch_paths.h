// Where a unit launches, and from which of its functions it may throw.
#ifndef HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_PATHS_H_
#define HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_PATHS_H_

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// The kernel whose stub or handle `value` is, or null.
const clang::ValueDecl* KernelOf(const llvm::Value* value, const TranslationUnit& unit);
// The first half of `<<<>>>`. The second is a call of the kernel's stub, which launches.
bool IsConfiguration(const llvm::Function& function);
// Whether this is either half of `<<<>>>`, or another runtime function that launches and returns a
// status.
bool IsLaunch(const llvm::Function& function, const TranslationUnit& unit);

// Whether, in a module with lazy kernels, this may be given a kernel or a device variable.
bool NeedsDeviceCode(const llvm::Function& function, const TranslationUnit& unit);

// Whether an exception that leaves this definition would end the process, whoever calls it.
bool NeverThrows(const llvm::Function& function, const TranslationUnit& unit);
// Whether this definition would be for a C caller, if the module never named it.
bool MayBeForCCallers(const llvm::Function& function, const TranslationUnit& unit);
// Whether the source's own code may call `function` through a pointer. The binding libraries do so
// too, but they catch what it throws.
bool IsPointedTo(const llvm::Function& function);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_LAUNCH_PATHS_H_

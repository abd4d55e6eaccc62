#ifndef HOTJIT_JIT_COMPILER_LAZY_PRUNING_H_
#define HOTJIT_JIT_COMPILER_LAZY_PRUNING_H_

#include <set>

#include "src/jit/compiler/lazy/outline.h"

namespace hotjit::compiler {

// The slice with only the `wanted` entities. A device compiler builds every kernel that is defined
// or explicitly instantiated, so the others lose their bodies and such instantiations.
Slice Prune(const Slice& slice, const Outline& outline, const std::set<size_t>& wanted);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LAZY_PRUNING_H_

// Lazy kernels, as the compiler sees them. A build keeps a source's slice in place of its device
// code, and later jobs compile parts of that slice.
#ifndef HOTJIT_JIT_COMPILER_LAZY_LAZY_SOURCE_H_
#define HOTJIT_JIT_COMPILER_LAZY_LAZY_SOURCE_H_

#include "src/jit/compiler/parts/part_compiler.h"

namespace hotjit::compiler {

// Whether the request asks for lazy kernels, and this source can have them.
bool CanBeLazy(const DeviceHalf& half);

// An item of Description::lazy_sources. It also makes the unit's host half, which must have had all
// other changes, register its entities only when it is told to.
NamedText MakeLazy(const DeviceHalf& half, TranslationUnit& unit, const PartPlan& plan);

// For Task::kKernel: the entity's code, with that of all that must be built together with it.
// Throws BuildStopped after an error.
LateCode CompileLate(Session& session, PartCompiler& compiler);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LAZY_LAZY_SOURCE_H_

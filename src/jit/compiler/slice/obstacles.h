#ifndef HOTJIT_JIT_COMPILER_SLICE_OBSTACLES_H_
#define HOTJIT_JIT_COMPILER_SLICE_OBSTACLES_H_

#include <optional>
#include <vector>

#include "src/jit/compiler/parse/registration.h"
#include "src/jit/compiler/slice/slice_rules.h"

namespace hotjit::compiler {

// Finds a kernel that the vendor's compiler could not be asked for, whatever the slice held.
std::optional<Problem> FindUnreachableKernel(const TranslationUnit& unit,
                                             const std::vector<DeviceEntity>& entities,
                                             const SliceRules& rules);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_OBSTACLES_H_

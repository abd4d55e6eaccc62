#ifndef HOTJIT_JIT_COMPILER_SLICE_OBSTACLES_H_
#define HOTJIT_JIT_COMPILER_SLICE_OBSTACLES_H_

#include <optional>
#include <vector>

#include "src/jit/compiler/parse/registration.h"
#include "src/jit/compiler/slice/host_only.h"
#include "src/jit/compiler/slice/slice_rules.h"

namespace hotjit::compiler {

// Finds a kernel that the vendor's compiler could not be asked for, whatever the slice held.
std::optional<Problem> FindUnreachableKernel(const TranslationUnit& unit,
                                             const std::vector<DeviceEntity>& entities,
                                             const SliceRules& rules);

// Finds a removed declaration whose name the slice mentions, and whose absence would cause no
// error, because something else would take its place: a primary template, another overload, or the
// same name in an outer scope.
std::optional<Problem> FindMissedDeclaration(const TranslationUnit& unit, HostOnly& host_only,
                                             const DeviceNames& device_names,
                                             std::map<std::string, size_t> mentions);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_OBSTACLES_H_

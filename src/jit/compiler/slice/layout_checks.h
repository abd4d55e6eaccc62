// The host's compiler and the device's each lay out a kernel's arguments. These checks turn a
// disagreement into a compile error.
#ifndef HOTJIT_JIT_COMPILER_SLICE_LAYOUT_CHECKS_H_
#define HOTJIT_JIT_COMPILER_SLICE_LAYOUT_CHECKS_H_

#include <clang/AST/Decl.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <vector>

#include "src/jit/compiler/parse/registration.h"

namespace hotjit::compiler {

// Text to append to the device half. It asserts the host's size, alignment and public fields for
// each class that the entities reach and that `can_name` allows.
std::string WriteLayoutChecks(const std::vector<DeviceEntity>& entities,
                              llvm::function_ref<bool(const clang::RecordDecl&)> can_name);
// Whether an error's text is that of such an assertion.
bool IsLayoutMismatch(const std::string& error);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_LAYOUT_CHECKS_H_

// Two compilers lay out what a kernel is given. These checks make a disagreement an error.
#ifndef HOTJIT_JIT_COMPILER_GPU_LAYOUT_CHECKS_H_
#define HOTJIT_JIT_COMPILER_GPU_LAYOUT_CHECKS_H_

#include <clang/AST/Decl.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <vector>

#include "src/jit/compiler/gpu/device_code.h"
#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

// Text to append to the device half. It asserts the host's size, alignment and public fields for
// each class that the entities reach and that `can_name` allows.
std::string WriteLayoutChecks(const std::vector<const clang::ValueDecl*>& entities,
                              llvm::function_ref<bool(const clang::RecordDecl&)> can_name);
// Whether an error's text is that of such an assertion.
bool IsLayoutMismatch(const std::string& error);

// Holds each kernel's name and parameter sizes against the device code's own metadata.
void CheckParameterSizes(const TranslationUnit& unit,
                         const std::vector<const clang::ValueDecl*>& entities,
                         const DeviceCode& code);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_LAYOUT_CHECKS_H_

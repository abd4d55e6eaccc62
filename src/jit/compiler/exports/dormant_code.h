// Dormant code is compiled only because of a wrapper that nobody asked for by name, such as an
// inline method that the source never calls. It need not be valid. So a build that wakes some and
// fails is tried again without it.
#ifndef HOTJIT_JIT_COMPILER_EXPORTS_DORMANT_CODE_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_DORMANT_CODE_H_

#include <clang/AST/Decl.h>

#include <string>

#include "src/jit/compiler/exports/export_table.h"

namespace hotjit::compiler {

// Empty if the function may have such a wrapper, and else why not. It notes in the table whether
// that wakes dormant code.
std::string AdmitUnasked(const clang::FunctionDecl& function, ExportTable& table);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_DORMANT_CODE_H_

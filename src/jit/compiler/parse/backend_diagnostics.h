#ifndef HOTJIT_JIT_COMPILER_PARSE_BACKEND_DIAGNOSTICS_H_
#define HOTJIT_JIT_COMPILER_PARSE_BACKEND_DIAGNOSTICS_H_

#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/LLVMContext.h>

#include "src/jit/compiler/report.h"

namespace hotjit::compiler {

// Sends LLVM's errors and warnings to `report`, with the remarks that -Rpass and its kin ask for.
// Without this, LLVM ends the process at an error in inline assembly.
void ReportBackendDiagnostics(llvm::LLVMContext& context, const clang::CompilerInstance& compiler,
                              Report& report);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_PARSE_BACKEND_DIAGNOSTICS_H_

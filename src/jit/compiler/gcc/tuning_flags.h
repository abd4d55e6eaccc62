// g++'s flags that Clang rejects, although a source means the same without them.
#ifndef HOTJIT_JIT_COMPILER_GCC_TUNING_FLAGS_H_
#define HOTJIT_JIT_COMPILER_GCC_TUNING_FLAGS_H_

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "src/jit/compiler/report.h"

namespace hotjit::compiler {

bool OnlyTunesGcc(llvm::StringRef flag);

// Leaves those out, and replaces the few that Clang has under another name.
std::vector<std::string> RespellForClang(const std::vector<std::string>& flags);

// Puts a notice in the log for each flag of the request that is left out.
void ReportDroppedFlags(const Request& request, Report& report);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GCC_TUNING_FLAGS_H_

#ifndef HOTJIT_JIT_COMPILER_HEADERS_PRECOMPILE_H_
#define HOTJIT_JIT_COMPILER_HEADERS_PRECOMPILE_H_

#include <clang/Frontend/CompilerInstance.h>

#include <string>

#include "src/jit/compiler/headers/prelude.h"

namespace hotjit::compiler {

Prelude Precompile(const Job& job, Language language, HostFlags flags, std::string source,
                   Report& report);

// Gives `compiler` the prelude, and a file system that also holds `in_memory`.
void UsePrelude(clang::CompilerInstance& compiler, const Prelude& prelude,
                cache::InputRecorder& recorder, std::map<std::string, std::string_view> in_memory);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HEADERS_PRECOMPILE_H_

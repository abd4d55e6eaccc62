#ifndef HOTJIT_JIT_COMPILER_HEADERS_PREPROCESS_H_
#define HOTJIT_JIT_COMPILER_HEADERS_PREPROCESS_H_

#include <clang/Frontend/FrontendAction.h>

#include <string>

#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// Runs `action` over a C++ text of hotjit's own, and ignores its diagnostics. Returns what it read.
cache::Inputs RunQuietly(clang::FrontendAction& action, const Job& job, const HostFlags& flags,
                         const std::string& text);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HEADERS_PREPROCESS_H_

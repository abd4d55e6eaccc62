// Clang takes the newest GCC, even one that came with only its C or Fortran compiler.
#ifndef HOTJIT_JIT_COMPILER_FRONTEND_GCC_INSTALLATION_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_GCC_INSTALLATION_H_

#include <string>
#include <vector>

namespace hotjit::compiler {

// The folder, for --gcc-install-dir, of the newest GCC that has its C++ headers. Empty if there is
// none. `flags` may say where to look, as --sysroot does.
std::string FindCompleteGcc(const std::string& compiler, const std::string& triple,
                            const std::vector<std::string>& flags);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_GCC_INSTALLATION_H_

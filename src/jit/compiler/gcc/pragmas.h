// GCC's pragmas that Clang ignores: target, optimize, and those that save and restore the two.
#ifndef HOTJIT_JIT_COMPILER_GCC_PRAGMAS_H_
#define HOTJIT_JIT_COMPILER_GCC_PRAGMAS_H_

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>

#include <memory>
#include <string>
#include <vector>

namespace hotjit::compiler {

// A source must end with this. Clang refuses a file that ends while a target is in force.
inline constexpr const char* kEndOfGccPragmas = "\n\n#pragma GCC reset_options\n";

// What those pragmas have asked for so far.
struct GccOptions {
  std::vector<std::string> target;  // in force now, as Clang's target attribute spells it
  bool has_had_target = false;
  // Flags for the `optimize` pragmas that change what code means, and that the unit lacks.
  std::vector<std::string> lacking_flags;
};

// From now on each function gets the target that is in force where it is declared. The result lives
// as long as the compiler's preprocessor.
const GccOptions& HandleGccPragmas(clang::CompilerInstance& compiler);

// Adds that target to a function's own target attribute, as GCC does. Clang would use only one. It
// also gives the target to implicit constructors.
std::unique_ptr<clang::ASTConsumer> JoinTargets(std::unique_ptr<clang::ASTConsumer> consumer,
                                                const GccOptions& options);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GCC_PRAGMAS_H_

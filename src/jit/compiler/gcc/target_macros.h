#ifndef HOTJIT_JIT_COMPILER_GCC_TARGET_MACROS_H_
#define HOTJIT_JIT_COMPILER_GCC_TARGET_MACROS_H_

#include <clang/Frontend/CompilerInstance.h>

#include <set>
#include <string>

namespace hotjit::compiler {

// Keeps macros such as __AVX2__ in step with `#pragma GCC target`, wherever the system's GCC would:
// always in C, and in C++ from release 14 on.
class TargetMacros {
 public:
  explicit TargetMacros(clang::CompilerInstance& compiler) : compiler_(compiler) {}

  // `target` is the text of a target attribute, or empty for the unit's own target.
  void Update(const std::string& target, clang::SourceLocation location);

 private:
  clang::CompilerInstance& compiler_;
  std::set<std::string> defined_;  // by the latest target; empty before the first
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GCC_TARGET_MACROS_H_

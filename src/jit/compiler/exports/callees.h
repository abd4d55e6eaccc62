#ifndef HOTJIT_JIT_COMPILER_EXPORTS_CALLEES_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_CALLEES_H_

#include <clang/AST/Decl.h>

#include <string>

#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

// An inline function is compiled only if something uses it, so a source may hold one that cannot
// be. This finds out whether a wrapper would fail the build for that reason.
class CalleeCheck {
 public:
  // `has_all_definitions` says that no other file or library is linked.
  CalleeCheck(const Origins& origins, bool has_all_definitions)
      : origins_(origins), has_all_definitions_(has_all_definitions) {}

  // Empty if there is none.
  std::string FindObstacle(const clang::FunctionDecl& function);

 private:
  std::string Judge(const clang::FunctionDecl& callee) const;

  const Origins& origins_;
  bool has_all_definitions_;
  llvm::DenseSet<const clang::FunctionDecl*> sound_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_CALLEES_H_

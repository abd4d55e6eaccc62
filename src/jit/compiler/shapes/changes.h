#ifndef HOTJIT_JIT_COMPILER_SHAPES_CHANGES_H_
#define HOTJIT_JIT_COMPILER_SHAPES_CHANGES_H_

#include <clang/AST/Expr.h>

#include <vector>

namespace hotjit::compiler {

// The mentions of variables through which `statement` might change them, now or later. It takes
// every mention for one, unless its use shows that it is none.
std::vector<const clang::DeclRefExpr*> FindChanges(const clang::Stmt* statement);

// Likewise, but all of them.
std::vector<const clang::DeclRefExpr*> FindMentions(const clang::Stmt* statement);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SHAPES_CHANGES_H_

#ifndef HOTJIT_JIT_COMPILER_SHAPES_CHANGES_H_
#define HOTJIT_JIT_COMPILER_SHAPES_CHANGES_H_

#include <clang/AST/Expr.h>
#include <llvm/ADT/DenseSet.h>

#include <map>
#include <vector>

namespace hotjit::compiler {

// Finds where code might change a variable. It takes every mention for a change, unless its use
// shows that it is none.
class Changes {
 public:
  using Variables = llvm::SmallPtrSet<const clang::Decl*, 8>;

  // The mentions in a statement of `function` through which a variable might change, now or later.
  std::vector<const clang::DeclRefExpr*> In(const clang::Stmt* statement,
                                            const clang::FunctionDecl& function);
  // All that a function with a body might change. Null if it is too deep among calls to tell.
  const Variables* Of(const clang::FunctionDecl& definition);
  // Whether its variable is the function's own, and the function has no later use for it.
  bool IsLastUse(const clang::DeclRefExpr& mention);

 private:
  std::map<const clang::FunctionDecl*, std::optional<Variables>> known_;
  std::map<const clang::DeclContext*, llvm::DenseSet<const clang::Stmt*>> earlier_mentions_;
  int depth_ = 0;
};

std::vector<const clang::DeclRefExpr*> FindMentions(const clang::Stmt* statement);

// Tries the statement and its parts at any depth, each before its own parts, and later parts before
// earlier ones. Null if none passes.
const clang::Stmt* FindPart(const clang::Stmt* statement,
                            llvm::function_ref<bool(const clang::Stmt*)> passes);

// Whether the statement holds one of these kinds, at any depth.
template <class... Kinds>
bool Contains(const clang::Stmt* statement) {
  return FindPart(statement, llvm::IsaPred<Kinds...>) != nullptr;
}

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SHAPES_CHANGES_H_

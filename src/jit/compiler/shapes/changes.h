#ifndef HOTJIT_JIT_COMPILER_SHAPES_CHANGES_H_
#define HOTJIT_JIT_COMPILER_SHAPES_CHANGES_H_

#include <clang/AST/Expr.h>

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

 private:
  std::map<const clang::FunctionDecl*, std::optional<Variables>> known_;
  int depth_ = 0;
};

std::vector<const clang::DeclRefExpr*> FindMentions(const clang::Stmt* statement);

// Whether the statement holds one of these kinds, at any depth.
template <class... Kinds>
bool Contains(const clang::Stmt* statement) {
  for (llvm::SmallVector<const clang::Stmt*> waiting = {statement}; !waiting.empty();) {
    const clang::Stmt* next = waiting.pop_back_val();
    if (next == nullptr) continue;
    if (llvm::isa<Kinds...>(next)) return true;
    llvm::append_range(waiting, next->children());
  }
  return false;
}

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SHAPES_CHANGES_H_

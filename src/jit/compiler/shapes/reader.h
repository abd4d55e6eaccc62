#ifndef HOTJIT_JIT_COMPILER_SHAPES_READER_H_
#define HOTJIT_JIT_COMPILER_SHAPES_READER_H_

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/DenseMap.h>

#include <map>

#include "src/jit/compiler/shapes/calls.h"
#include "src/jit/compiler/shapes/changes.h"
#include "src/jit/compiler/shapes/term.h"

namespace hotjit::compiler {

inline constexpr const char* kNotPlain = "is no plain arithmetic on the arguments";

// Runs one call of a function on terms. What it does not understand, and any variable which that
// might change, is unknown. A pointer to sizes, or an iterator, is the list of a list and an index.
class ShapeReader {
 public:
  // What a reader shares with those for its callees.
  struct Shared {
    const clang::ASTContext& context;
    int steps = 0;  // they are limited
    Changes changes = {};
  };

  ShapeReader(Shared& shared, const clang::FunctionDecl& definition, int depth = 0)
      : shared_(shared), context_(shared.context), definition_(definition), depth_(depth) {}

  // What the function returns, or a constructor makes.
  Term Run(const std::vector<Term>& arguments);
  Term Read(const clang::Expr* expression);

 private:
  using Variables = std::map<const clang::ValueDecl*, Term>;

  // Where the function has got to.
  struct Path {
    Variables variables;
    Term condition = 1;  // of the enclosing branches
    bool has_ended = false;
  };

  // Whether there is no more to spend, on steps or on nesting.
  bool IsSpent() const;

  // These are in statements.cc.
  void Execute(const clang::Stmt* statement);
  void ExecuteIf(const clang::IfStmt& branch);
  void ExecuteBlindly(const clang::Stmt& statement);
  void ExecuteDeclarations(const clang::DeclStmt& declarations);
  void Declare(const clang::VarDecl& variable);
  void Bind(const clang::ValueDecl& variable, const Term& value, const clang::Expr* source);
  void Forget(const clang::ValueDecl* variable, const clang::Stmt* where);
  void ForgetChanged(const clang::Stmt* statement, llvm::ArrayRef<const clang::Expr*> targets = {});

  // These are in updates.cc. They return false for what is no update that they know.
  bool Update(const clang::Expr* expression);
  bool UpdateByCall(const CallSite& call);
  bool UpdateSequence(const CallSite& call);
  void Assign(const clang::Expr* target, const Term& value, const clang::Expr* source);

  // These are in expressions.cc.
  std::optional<Term> ReadConstant(const clang::Expr* expression) const;
  std::optional<Term> ReadSyntax(const clang::Expr* expression);
  std::optional<Term> ReadCast(const clang::CastExpr& cast);
  std::optional<Term> ReadUnary(const clang::UnaryOperator& operation);
  std::optional<Term> ReadField(const clang::MemberExpr& member);
  std::optional<Term> ReadBraces(const clang::InitListExpr& list);
  static std::optional<Term> Calculate(clang::BinaryOperatorKind kind, clang::QualType type,
                                       const Term& left, const Term& right);
  std::optional<Term> ReadNullTest(const clang::BinaryOperator& operation);
  Term Uninitialized(clang::QualType type) const;
  std::vector<Term> ReadAll(llvm::ArrayRef<const clang::Expr*> expressions);

  // These are in library.cc.
  std::optional<Term> ReadCall(const CallSite& call);
  std::optional<Term> ReadConstruction(const CallSite& call);
  std::optional<Term> ReadStruct(const CallSite& call);
  std::optional<Term> ReadStandard(const CallSite& call);
  std::optional<Term> ReadMethod(const CallSite& call);
  std::optional<Term> ReadTensorMethod(const CallSite& call, const Term& tensor);
  std::optional<Term> ReadHelper(const CallSite& call);

  Shared& shared_;
  const clang::ASTContext& context_;
  const clang::FunctionDecl& definition_;
  int depth_;
  Path path_;
  std::vector<std::pair<Term, Term>> returns_;  // each with its condition, in order
  std::optional<Term> obstacle_;                // to reading the function at all
  // Once a variable has been changed in an unknown way, something may still point to it.
  Variables forgotten_;
  std::multimap<const clang::ValueDecl*, const clang::ValueDecl*> borrowers_;
  llvm::DenseSet<const clang::ValueDecl*> assigned_;
};

// For a pointer or an iterator.
inline Term StartOf(const Term& list) { return ListOf({list, 0}); }
inline Term Moved(const Term& position, ShapeOp direction, const Term& distance) {
  return ListOf({ItemOf(position, 0), Term::Make(direction, {ItemOf(position, 1), distance})});
}
inline Term ItemAt(const Term& position) {
  return ItemOf(ItemOf(position, 0), ItemOf(position, 1));
}
inline Term Between(const Term& first, const Term& last) {
  return Term::Make(ShapeOp::kSlice, {ItemOf(first, 0), ItemOf(first, 1), ItemOf(last, 1)});
}

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SHAPES_READER_H_

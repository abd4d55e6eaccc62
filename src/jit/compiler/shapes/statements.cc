// The part of ShapeReader that follows a function's control flow, and keeps its variables.
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <llvm/Support/SaveAndRestore.h>

#include "src/jit/compiler/shapes/changes.h"
#include "src/jit/compiler/shapes/reader.h"

namespace hotjit::compiler {
namespace {

constexpr int kMostSteps = 200'000;
constexpr int kDeepestNesting = 800;

bool NeverReturns(const clang::Expr* expression) {
  const std::optional<CallSite> call = CallSite::Of(expression);
  return llvm::isa<clang::CXXThrowExpr>(expression) || (call && call->callee->isNoReturn());
}

// Such as a macro's `({ if (failed) return x; value; })`.
bool LeavesExpression(const clang::Stmt* statement) {
  return llvm::isa<clang::StmtExpr>(statement) && Contains<clang::ReturnStmt>(statement);
}

// Of a statement with an attribute, and of a macro's `do ... while (0)`. Else null.
const clang::Stmt* BodyThatRunsOnce(const clang::Stmt& statement) {
  if (const auto* marked = llvm::dyn_cast<clang::AttributedStmt>(&statement))
    return marked->getSubStmt();
  const auto* loop = llvm::dyn_cast<clang::DoStmt>(&statement);
  if (loop == nullptr) return nullptr;
  const clang::Expr* condition = loop->getCond()->IgnoreParenImpCasts();
  const auto* number = llvm::dyn_cast<clang::IntegerLiteral>(condition);
  const auto* truth = llvm::dyn_cast<clang::CXXBoolLiteralExpr>(condition);
  const bool is_false =
      number != nullptr ? number->getValue().isZero() : truth && !truth->getValue();
  return is_false && !Contains<clang::BreakStmt, clang::ContinueStmt>(loop) ? loop->getBody()
                                                                            : nullptr;
}

// Whether a value of the type can be changed only through its own variable.
bool OwnsValue(clang::QualType type) {
  const Family family = FamilyOf(type);
  if (type->isReferenceType() || family == Family::kShape || family == Family::kPosition)
    return false;
  if (const auto* array = type->getAsArrayTypeUnsafe()) return OwnsValue(array->getElementType());
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || family != Family::kOther) return !type->isPointerType();
  return llvm::all_of(record->fields(), [](auto* field) { return OwnsValue(field->getType()); });
}

}  // namespace

bool ShapeReader::IsSpent() const {
  return ++shared_.steps > kMostSteps || depth_ > kDeepestNesting;
}

Term ShapeReader::Run(const std::vector<Term>& arguments) {
  for (const auto [parameter, value] : llvm::zip(definition_.parameters(), arguments))
    path_.variables.insert_or_assign(parameter, value);
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&definition_)) {
    Term made = Uninitialized(context_.getCanonicalTagType(constructor->getParent()));
    for (const clang::CXXCtorInitializer* each : constructor->inits()) {
      if (!each->isMemberInitializer()) return Term::Obstacle{each->getInit(), kNotPlain};
      ForgetChanged(each->getInit());
      made = Term::Make(ShapeOp::kWith,
                        {made, each->getMember()->getFieldIndex(), Read(each->getInit())});
    }
    return made;
  }
  if (const clang::Stmt* exit = FindPart(definition_.getBody(), LeavesExpression))
    return Term::Obstacle{exit, "returns from inside an expression"};
  Execute(definition_.getBody());
  if (obstacle_) return *obstacle_;
  if (returns_.empty()) return Term::Obstacle{nullptr, "it never returns"};
  Term result = returns_.back().second;
  for (const auto& [condition, value] : llvm::drop_begin(llvm::reverse(returns_)))
    result = Select(condition, value, result);
  return result;
}

void ShapeReader::Forget(const clang::ValueDecl* variable, const clang::Stmt* where) {
  forgotten_.try_emplace(variable, Term::Obstacle{where, "may be changed here"});
  while (auto borrowing = borrowers_.extract(variable)) Forget(borrowing.mapped(), where);
}

void ShapeReader::ForgetChanged(const clang::Stmt* statement,
                                llvm::ArrayRef<const clang::Expr*> targets) {
  for (const clang::DeclRefExpr* mention : shared_.changes.In(statement, definition_)) {
    if (!llvm::is_contained(targets, mention)) Forget(mention->getDecl(), mention);
  }
}

void ShapeReader::Bind(const clang::ValueDecl& variable, const Term& value,
                       const clang::Expr* source) {
  path_.variables.insert_or_assign(&variable, value);
  if (source == nullptr || OwnsValue(variable.getType())) return;
  for (const clang::DeclRefExpr* mention : FindMentions(source)) {
    if (mention->getDecl() != &variable) borrowers_.emplace(mention->getDecl(), &variable);
  }
}

void ShapeReader::ExecuteDeclarations(const clang::DeclStmt& declarations) {
  const auto* first = llvm::dyn_cast<clang::VarDecl>(*declarations.decl_begin());
  if (first != nullptr && first->isImplicit()) return;  // a range-based loop's own
  ForgetChanged(&declarations);
  for (const clang::Decl* each : declarations.decls()) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(each);
    if (variable != nullptr && variable->hasLocalStorage()) Declare(*variable);
  }
}

void ShapeReader::Declare(const clang::VarDecl& variable) {
  const clang::Expr* source = variable.getInit();
  const Term value = source == nullptr ? Uninitialized(variable.getType()) : Read(source);
  Bind(variable, value, source);
  const auto* whole = llvm::dyn_cast<clang::DecompositionDecl>(&variable);
  if (whole == nullptr) return;
  for (const auto [index, part] : llvm::enumerate(whole->bindings())) {
    // A class of the user's may have a `get` that gives anything.
    if (part->getHoldingVar() != nullptr && FamilyOf(variable.getType()) == Family::kOther) return;
    Bind(*part, ItemOf(value, static_cast<int64_t>(index)), source);
    borrowers_.emplace(whole, part);
  }
}

void ShapeReader::ExecuteIf(const clang::IfStmt& branch) {
  Execute(branch.getInit());
  Execute(branch.getConditionVariableDeclStmt());
  ForgetChanged(branch.getCond());
  const Term condition =
      branch.isConsteval() ? Term(branch.isNegatedConsteval() ? 1 : 0) : Read(branch.getCond());
  if (condition.number()) return Execute(*condition.number() ? branch.getThen() : branch.getElse());
  const Path before = path_;
  shared_.steps += static_cast<int>(before.variables.size() / 8);
  path_.condition = Select(before.condition, condition, 0);
  Execute(branch.getThen());
  Path taken = std::exchange(path_, before);
  path_.condition = Select(before.condition, Not(condition), 0);
  Execute(branch.getElse());
  if (path_.has_ended) {
    path_ = std::move(taken);
  } else if (!taken.has_ended) {
    // One that only a branch has set is uninitialised in the other.
    path_.variables.insert(taken.variables.begin(), taken.variables.end());
    for (const auto& [variable, value] : taken.variables)
      path_.variables.at(variable) = Select(condition, value, path_.variables.at(variable));
  }
  path_.condition = before.condition;
}

// For a loop, a switch or a try block. Any of its parts may run, any number of times.
void ShapeReader::ExecuteBlindly(const clang::Stmt& statement) {
  ForgetChanged(&statement);
  const llvm::SaveAndRestore<Term> condition(
      path_.condition, Term::Obstacle{&statement, "decides what is returned"});
  for (const clang::Stmt* part : statement.children()) {
    Execute(part);
    path_.has_ended = false;
  }
}

void ShapeReader::Execute(const clang::Stmt* statement) {
  if (statement == nullptr || obstacle_) return;
  const llvm::SaveAndRestore nested(depth_, depth_ + 1);
  if (IsSpent()) {
    obstacle_ = Term::Obstacle{nullptr, "the function is too long"};
  } else if (llvm::isa<clang::LabelStmt>(statement)) {
    obstacle_ = Term::Obstacle{statement, "is the target of a jump"};
  } else if (llvm::isa<clang::CompoundStmt>(statement)) {
    for (const clang::Stmt* each : statement->children()) Execute(each);
  } else if (const auto* label = llvm::dyn_cast<clang::SwitchCase>(statement)) {
    path_.has_ended = false;
    Execute(label->getSubStmt());
  } else if (path_.has_ended) {
    return;
  } else if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(statement)) {
    ExecuteDeclarations(*declarations);
  } else if (const clang::Stmt* body = BodyThatRunsOnce(*statement)) {
    Execute(body);
  } else if (llvm::isa<clang::OMPExecutableDirective>(statement)) {
    ForgetChanged(statement);
  } else if (const auto* branch = llvm::dyn_cast<clang::IfStmt>(statement)) {
    ExecuteIf(*branch);
  } else if (const auto* exit = llvm::dyn_cast<clang::ReturnStmt>(statement)) {
    ForgetChanged(exit);
    if (exit->getRetValue() != nullptr)
      returns_.emplace_back(path_.condition, Read(exit->getRetValue()));
    path_.has_ended = true;
  } else if (const auto* expression = llvm::dyn_cast<clang::Expr>(statement)) {
    expression = expression->IgnoreImplicit()->IgnoreParens();
    if (!Update(expression)) ForgetChanged(expression);
    path_.has_ended = NeverReturns(expression);
  } else {
    ExecuteBlindly(*statement);
  }
}

}  // namespace hotjit::compiler

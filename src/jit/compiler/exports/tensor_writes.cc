#include "src/jit/compiler/exports/tensor_writes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/MultiplexConsumer.h>

namespace hotjit::compiler {
namespace {

// Another member of hotjit::Tensor, if `declaration` is one of its members. Else null.
clang::CXXMethodDecl* Sibling(const clang::Decl* declaration, llvm::StringRef name) {
  const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(declaration);
  if (method == nullptr || method->getParent()->getQualifiedNameAsString() != "hotjit::Tensor")
    return nullptr;
  return method->getParent()
      ->lookup(&method->getASTContext().Idents.get(name))
      .find_first<clang::CXXMethodDecl>();
}

// `x.data_ptr()` or `x->data`.
struct DataAccess {
  clang::MemberExpr* member = nullptr;
  clang::DeclRefExpr* arrow = nullptr;
  clang::CXXMethodDecl* for_writing = nullptr;  // null for any other expression

  static DataAccess Of(clang::Expr* expression) {
    if (auto* call = llvm::dyn_cast<clang::CXXMemberCallExpr>(expression)) {
      auto* member = llvm::dyn_cast<clang::MemberExpr>(call->getCallee()->IgnoreParens());
      if (member == nullptr || member->getMemberDecl()->getNameAsString() != "data_ptr") return {};
      return {member, nullptr, Sibling(member->getMemberDecl(), "data_ptr_for_writing")};
    }
    auto* field = llvm::dyn_cast<clang::MemberExpr>(expression);
    if (field == nullptr || !field->getType()->isVoidPointerType()) return {};
    auto* call = llvm::dyn_cast<clang::CXXOperatorCallExpr>(field->getBase()->IgnoreImpCasts());
    if (call == nullptr || call->getOperator() != clang::OO_Arrow) return {};
    auto* name = llvm::dyn_cast<clang::DeclRefExpr>(call->getCallee()->IgnoreImpCasts());
    if (name == nullptr) return {};
    return {nullptr, name, Sibling(name->getDecl(), "view_for_writing")};
  }

  void MarkAsWrite() const {
    if (for_writing == nullptr) return;
    if (member != nullptr) member->setMemberDecl(for_writing);
    if (arrow != nullptr) arrow->setDecl(for_writing);
  }
};

// Takes every access for a write, unless its use shows that it is none. An expression is visited
// before its operands.
class WriteFinder : public clang::DynamicRecursiveASTVisitor {
 public:
  // Skips templates, whose types are not known yet. Clang hands over each instantiation separately.
  bool TraverseDecl(clang::Decl* declaration) override {
    return declaration == nullptr || declaration->isTemplated() ||
           clang::DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }
  bool TraverseLambdaExpr(clang::LambdaExpr* lambda) override {
    if (!lambda->isGenericLambda())
      return clang::DynamicRecursiveASTVisitor::TraverseLambdaExpr(lambda);
    for (clang::Expr* capture : lambda->capture_inits()) TraverseStmt(capture);
    return true;
  }

  // A local pointer is judged by what is done with it.
  bool VisitVarDecl(clang::VarDecl* variable) override {
    if (!variable->isLocalVarDecl() || !variable->hasInit() || variable->isInitCapture() ||
        !variable->getType()->isPointerType())
      return true;
    clang::Expr* value = variable->getInit()->IgnoreParenCasts();
    if (const DataAccess access = DataAccess::Of(value); access.for_writing != nullptr) {
      may_write_[value] = false;
      if (CanWriteThrough(variable->getType())) held_in_[variable] = access;
    }
    return true;
  }

  // The outermost of several casts decides.
  bool VisitCastExpr(clang::CastExpr* cast) override {
    may_write_.try_emplace(cast->IgnoreParenCasts(), CanWriteThrough(cast->getType()));
    return true;
  }

  // Clang's visitor walks an initialiser list as it was written, and so would miss its conversions.
  bool VisitInitListExpr(clang::InitListExpr* list) override {
    for (clang::Expr* item : (list->isSemanticForm() ? list : list->getSemanticForm())->inits()) {
      if (auto* cast = llvm::dyn_cast_or_null<clang::CastExpr>(item)) VisitCastExpr(cast);
    }
    return true;
  }

  // `x.operator->()` hands out the whole DLTensor, whose `data` is never const.
  bool VisitMemberExpr(clang::MemberExpr* member) override {
    const clang::ValueDecl* method = member->getMemberDecl();
    if (method->getDeclName().getCXXOverloadedOperator() == clang::OO_Arrow)
      DataAccess{member, nullptr, Sibling(method, "view_for_writing")}.MarkAsWrite();
    return true;
  }

  bool VisitBinaryOperator(clang::BinaryOperator* operation) override {
    if (operation->isComparisonOp()) {
      may_write_[operation->getLHS()->IgnoreParenCasts()] = false;
      may_write_[operation->getRHS()->IgnoreParenCasts()] = false;
    }
    return true;
  }

  bool VisitExpr(clang::Expr* expression) override {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(expression);
    const DataAccess access =
        name != nullptr ? held_in_.lookup(name->getDecl()) : DataAccess::Of(expression);
    if (may_write_.lookup_or(expression, true)) access.MarkAsWrite();
    return true;
  }

 private:
  static bool CanWriteThrough(clang::QualType type) {
    if (type->isPointerType()) return !type->getPointeeType().isConstQualified();
    return !type->isIntegerType() && !type->isVoidType();
  }

  llvm::DenseMap<const clang::Expr*, bool> may_write_;
  llvm::DenseMap<const clang::Decl*, DataAccess> held_in_;
};

class WriteMarker : public clang::MultiplexConsumer {
 public:
  using MultiplexConsumer::MultiplexConsumer;

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group) {
      const clang::SourceManager& sources = declaration->getASTContext().getSourceManager();
      if (!sources.isInSystemHeader(declaration->getLocation()))
        WriteFinder().TraverseDecl(declaration);
    }
    return MultiplexConsumer::HandleTopLevelDecl(group);
  }
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> MarkTensorWrites(std::unique_ptr<clang::ASTConsumer> consumer) {
  return std::make_unique<WriteMarker>(std::move(consumer));
}

}  // namespace hotjit::compiler

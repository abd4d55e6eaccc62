#include "src/jit/compiler/variants/constants.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Whether nothing can be changed through a const one.
bool IsPlainData(clang::QualType type, const clang::ASTContext& context) {
  type = context.getBaseElementType(type);
  if (type->isArithmeticType() || type->isEnumeralType()) return true;
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition()) return false;
  const auto* special = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(record);
  if (special != nullptr && special->isInStdNamespace()) {
    const size_t items = IsOneOf(special->getName(), {"map", "unordered_map", "pair"}) ? 2 : 1;
    return (items == 2 || IsOneOf(special->getName(),
                                  {"vector", "array", "basic_string", "set", "unordered_set"})) &&
           llvm::all_of(special->getTemplateArgs().asArray().take_front(items),
                        [&](const clang::TemplateArgument& item) {
                          return IsPlainData(item.getAsType(), context);
                        });
  }
  return record->isAggregate() && record->getNumBases() == 0 && record->hasTrivialDestructor() &&
         !record->hasMutableFields() &&
         llvm::all_of(record->fields(), [&](const clang::FieldDecl* field) {
           return IsPlainData(field->getType(), context);
         });
}

// Its traversal stops at the first thing that might give another value another time.
class Purity : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit Purity(const clang::ASTContext& context) : context_(context) {
    ShouldVisitImplicitCode = true;
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* use) override {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(use->getDecl());
    return variable == nullptr || variable->isUsableInConstantExpressions(context_);
  }
  bool VisitCallExpr(const clang::CallExpr* call) override {
    const clang::FunctionDecl* callee = call->getDirectCallee();
    const unsigned builtin = callee == nullptr ? 0 : callee->getBuiltinID();
    if (builtin == 0) return callee != nullptr && callee->isConstexpr();
    return context_.BuiltinInfo.isConst(builtin) ||
           context_.BuiltinInfo.isConstWithoutErrnoAndExceptions(builtin);
  }
  bool VisitCXXConstructExpr(const clang::CXXConstructExpr* use) override {
    const clang::CXXRecordDecl* record = use->getConstructor()->getParent();
    return use->getConstructor()->isTrivial() || IsPlainData(use->getType(), context_) ||
           (record->isInStdNamespace() && IsOneOf(record->getName(), {"allocator", "pair"}));
  }
  bool VisitCXXThisExpr(const clang::CXXThisExpr* /*use*/) override { return false; }

 private:
  const clang::ASTContext& context_;
};

}  // namespace

bool IsRepeatableConstant(const clang::VarDecl& variable) {
  const clang::ASTContext& context = variable.getASTContext();
  const clang::Expr* initializer = variable.getAnyInitializer();
  return initializer != nullptr &&
         context.getBaseElementType(variable.getType()).isConstQualified() &&
         IsPlainData(variable.getType(), context) && Purity(context).TraverseStmt(initializer);
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/exports/callees.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>

#include "src/jit/compiler/frontend/device_bodies.h"

namespace hotjit::compiler {
namespace {

// Adds the functions that a body uses to a list.
class CalleeFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit CalleeFinder(llvm::SetVector<const clang::FunctionDecl*>& found) : found_(found) {
    ShouldVisitImplicitCode = true;
  }

  bool VisitExpr(const clang::Expr* expression) override { return !expression->containsErrors(); }
  bool VisitDeclRefExpr(const clang::DeclRefExpr* use) override {
    return use->isNonOdrUse() != clang::NOUR_None || Add(use->getDecl());
  }
  bool VisitMemberExpr(const clang::MemberExpr* use) override {
    return use->isNonOdrUse() != clang::NOUR_None || Add(use->getMemberDecl());
  }
  bool VisitCXXConstructExpr(const clang::CXXConstructExpr* use) override {
    return Add(use->getConstructor());
  }
  // Nothing in these is run.
  bool TraverseTypeLoc(clang::TypeLoc /*type*/, bool /*with_qualifier*/) override { return true; }
  bool TraverseCXXNoexceptExpr(const clang::CXXNoexceptExpr* /*test*/) override { return true; }
  bool TraverseUnaryExprOrTypeTraitExpr(const clang::UnaryExprOrTypeTraitExpr* /*size*/) override {
    return true;
  }

 private:
  bool Add(const clang::Decl* declaration) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function != nullptr && !function->isTemplated())
      found_.insert(function->getCanonicalDecl());
    return true;
  }

  llvm::SetVector<const clang::FunctionDecl*>& found_;
};

}  // namespace

std::string CalleeCheck::Judge(const clang::FunctionDecl& callee) const {
  const std::string name = "'" + callee.getNameAsString() + "'";
  if (callee.isInvalidDecl()) return name + " does not compile for these types";
  if (IsDeviceOnly(callee) && !IsKernel(callee)) return name + " is a __device__ function";
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&callee);
  const bool is_missing = has_all_definitions_ && origins_.IsUser(callee.getLocation()) &&
                          !callee.isDefined() && !callee.isImplicitlyInstantiable() &&
                          !callee.isExternC() && !callee.isImplicit() && !callee.isDefaulted() &&
                          (method == nullptr || !method->isVirtual());
  return is_missing ? name + " is not defined" : "";
}

std::string CalleeCheck::FindObstacle(const clang::FunctionDecl& function) {
  if (function.hasAttr<clang::AlwaysInlineAttr>() && function.hasAttr<clang::TargetAttr>())
    return "it must be inlined into code for its own target";
  llvm::SetVector<const clang::FunctionDecl*> found;
  found.insert(function.getCanonicalDecl());
  for (size_t i = 0; i < found.size(); ++i) {
    const clang::FunctionDecl& next = *found[i];
    if (sound_.contains(&next)) continue;
    if (std::string obstacle = i == 0 ? "" : Judge(next); !obstacle.empty()) return obstacle;
    const clang::FunctionDecl* definition = next.getDefinition();
    // Any other is compiled whether it is used or not.
    if (definition == nullptr || IsKernel(next) ||
        !(definition->isInlined() || definition->isTemplateInstantiation() ||
          !definition->isExternallyVisible()))
      continue;
    if (definition->isInvalidDecl() || !CalleeFinder(found).TraverseDecl(definition))
      return "'" + next.getNameAsString() + "' does not compile for these types";
  }
  sound_.insert_range(found);
  return "";
}

}  // namespace hotjit::compiler

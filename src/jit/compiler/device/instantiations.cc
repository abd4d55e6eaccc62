#include "src/jit/compiler/device/instantiations.h"

#include <clang/AST/DeclTemplate.h>

#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

class InstantiationWriter {
 public:
  void Visit(const clang::Decl* declaration) {
    if (const auto* functions = llvm::dyn_cast<clang::FunctionTemplateDecl>(declaration)) {
      for (const clang::FunctionDecl* function : functions->specializations()) Visit(function);
    } else if (const auto* classes = llvm::dyn_cast<clang::ClassTemplateDecl>(declaration)) {
      if (!seen_.insert(classes->getCanonicalDecl()).second) return;
      for (const clang::CXXRecordDecl* record : classes->specializations()) Visit(record);
    } else if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
      Write(*function);
    } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::CXXRecordDecl>(
                   declaration)) {
      for (const clang::Decl* inner : llvm::cast<clang::DeclContext>(declaration)->decls())
        Visit(inner);
    }
  }

  std::string text;

 private:
  // Members are written one by one, since others of their class may be for the host. Kernels need
  // nothing, because they are asked for by name.
  void Write(const clang::FunctionDecl& function) {
    if (function.getTemplateSpecializationKind() != clang::TSK_ExplicitInstantiationDefinition ||
        !IsMarkedForDevice(function) || IsKernel(function) || !function.isExternallyVisible() ||
        !function.isDefined() || function.isDefaulted() || function.isDeleted() ||
        !seen_.insert(function.getCanonicalDecl()).second) {
      return;
    }
    const clang::ASTContext& context = function.getASTContext();
    const auto* type = function.getType()->castAs<clang::FunctionProtoType>();
    std::vector<std::string> parameters;
    for (const clang::QualType parameter : type->param_types())
      parameters.push_back(SpellType(parameter, context));
    const bool is_special =
        llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl, clang::CXXConversionDecl>(
            function);
    const std::string result =
        function.getDeclaredReturnType()->getContainedDeducedType() != nullptr
            ? "auto"
            : SpellType(type->getReturnType(), context);
    text += "\ntemplate " +
            (is_special ? SpellSpecialMember(function) : result + " " + SpellName(function)) + "(" +
            Join(parameters, ", ") + ") " + type->getMethodQuals().getAsString() +
            (type->getRefQualifier() == clang::RQ_LValue ? " &" : "") +
            (type->getRefQualifier() == clang::RQ_RValue ? " &&" : "") + ";\n";
  }

  static std::string SpellSpecialMember(const clang::FunctionDecl& function) {
    const clang::CXXRecordDecl& owner = *llvm::cast<clang::CXXMethodDecl>(function).getParent();
    const std::string scope = SpellName(owner) + "::";
    if (llvm::isa<clang::CXXConversionDecl>(function))
      return scope + "operator " + SpellType(function.getReturnType(), function.getASTContext());
    return scope + (llvm::isa<clang::CXXDestructorDecl>(function) ? "~" : "") +
           owner.getNameAsString();
  }

  llvm::DenseSet<const clang::Decl*> seen_;
};

}  // namespace

std::string WriteExplicitInstantiations(const TranslationUnit& unit) {
  InstantiationWriter writer;
  for (const clang::Decl* declaration : unit.UserDeclarations()) writer.Visit(declaration);
  return std::move(writer.text);
}

}  // namespace hotjit::compiler

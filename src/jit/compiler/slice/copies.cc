#include "src/jit/compiler/slice/copies.h"

#include <clang/AST/DeclCXX.h>
#include <llvm/ADT/StringExtras.h>

#include "src/jit/compiler/frontend/spelling.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

clang::QualType Innermost(clang::QualType type) {
  return type->isPointerType() ? Innermost(type->getPointeeType()) : type;
}

std::string DeclareStructOf(clang::QualType type) {
  const clang::RecordDecl* record = Innermost(type)->getAsRecordDecl();
  if (record == nullptr || !type->isPointerType()) return "";
  const clang::NamedDecl* alias = record->getTypedefNameForAnonDecl();
  return "struct " + (alias == nullptr ? record : alias)->getName().str() + ";\n";
}

std::string Opening(const clang::NamespaceDecl& space) {
  return (space.isInline() ? "inline namespace " : "namespace ") + space.getName().str() + " { ";
}

std::string InItsNamespace(const clang::Decl& declaration, std::string text) {
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope);
    if (space == nullptr) continue;
    text = Opening(*space) + text + " }";
  }
  return text + "\n";
}

std::string WriteEnum(const clang::EnumDecl& enumeration) {
  const clang::TypedefNameDecl* alias = enumeration.getTypedefNameForAnonDecl();
  std::string text =
      (enumeration.isScoped() ? "enum class " : "enum ") + enumeration.getName().str();
  if (enumeration.isFixed())
    text += " : " + SpellType(enumeration.getIntegerType(), enumeration.getASTContext());
  text += " {";
  for (const clang::EnumConstantDecl* constant : enumeration.enumerators())
    text +=
        " " + constant->getName().str() + " = " + llvm::toString(constant->getInitVal(), 10) + ",";
  return alias == nullptr ? text + " };" : "typedef " + text + " } " + alias->getName().str() + ";";
}

std::string WriteFunction(const clang::FunctionDecl& function) {
  const clang::ASTContext& context = function.getASTContext();
  std::string structs = DeclareStructOf(function.getReturnType());
  std::vector<std::string> parameters;
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    structs += DeclareStructOf(parameter->getType());
    parameters.push_back(SpellType(parameter->getType().getUnqualifiedType(), context));
  }
  const bool is_nothrow = function.getType()->castAs<clang::FunctionProtoType>()->isNothrow();
  return structs + "extern \"C\" " + SpellType(function.getReturnType(), context) + " " +
         function.getName().str() + "(" + Join(parameters, ", ") + ")" +
         (is_nothrow ? " noexcept" : "") + ";\n";
}

}  // namespace

bool IsSelfContained(clang::QualType type) {
  const clang::QualType inner = Innermost(type);
  if (const clang::RecordDecl* record = inner->getAsRecordDecl()) {
    return type->isPointerType() && record->getDefinition() == nullptr && record->isStruct() &&
           record->getDeclContext()->getRedeclContext()->isTranslationUnit();
  }
  return inner->isBuiltinType() &&
         (inner->isIntegerType() || inner->isRealFloatingType() || inner->isVoidType());
}

std::string WriteCopy(const clang::NamedDecl& declaration) {
  if (const auto* import = llvm::dyn_cast<clang::UsingShadowDecl>(&declaration))
    return InItsNamespace(declaration, "using ::" + SpellName(*import->getUnderlyingDecl()) + ";");
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration))
    return WriteFunction(*function);
  if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(&declaration))
    return InItsNamespace(declaration, Opening(*space) + "}");
  if (const auto* enumeration = llvm::dyn_cast<clang::EnumDecl>(&declaration))
    return InItsNamespace(declaration, WriteEnum(*enumeration));
  const clang::QualType type = llvm::cast<clang::TypedefNameDecl>(declaration).getUnderlyingType();
  if (type->isFunctionPointerType()) {
    return InItsNamespace(declaration, "using " + declaration.getName().str() + " = " +
                                           SpellType(type, declaration.getASTContext()) + ";");
  }
  return DeclareStructOf(type) +
         InItsNamespace(declaration, "typedef " + SpellType(type, declaration.getASTContext()) +
                                         " " + declaration.getName().str() + ";");
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/frontend/spelling.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/PrettyPrinter.h>

namespace hotjit::compiler {
namespace {

clang::PrintingPolicy ExactPolicy(const clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.FullyQualifiedName = true;
  policy.PrintAsCanonical = true;
  policy.AlwaysIncludeTypeForTemplateArgument = true;
  policy.UsePreferredNames = false;
  return policy;
}

bool IsOverloaded(const clang::FunctionDecl& function) {
  const clang::DeclContext* scope = function.getDeclContext()->getRedeclContext();
  return !scope->lookup(function.getDeclName()).isSingleResult();
}

}  // namespace

std::string SpellType(clang::QualType type, const clang::ASTContext& context) {
  return type.getCanonicalType().getAsString(ExactPolicy(context));
}

std::string SpellName(const clang::NamedDecl& declaration) {
  std::string name;
  llvm::raw_string_ostream out(name);
  declaration.getNameForDiagnostic(out, ExactPolicy(declaration.getASTContext()),
                                   /*Qualified=*/true);
  return name;
}

std::string SpellAddress(const clang::ValueDecl& declaration) {
  std::string address = "&::" + SpellName(declaration);
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
  if (function == nullptr || !IsOverloaded(*function)) return address;
  const clang::ASTContext& context = declaration.getASTContext();
  std::string parameters;
  for (const clang::ParmVarDecl* parameter : function->parameters()) {
    if (!parameters.empty()) parameters += ", ";
    parameters += SpellType(parameter->getType().getUnqualifiedType(), context);
  }
  return "static_cast<" + SpellType(function->getReturnType(), context) + " (*)(" + parameters +
         ")>(" + address + ")";
}

std::string Quote(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n' || letter == '\r') literal += '\\';
    literal += letter == '\n' ? 'n' : letter == '\r' ? 'r' : letter;
  }
  return literal + "\"";
}

}  // namespace hotjit::compiler

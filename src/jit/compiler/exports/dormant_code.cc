#include "src/jit/compiler/exports/dormant_code.h"

#include <clang/AST/Expr.h>

namespace hotjit::compiler {
namespace {

bool DefaultMayRunCode(const clang::ParmVarDecl* parameter) {
  return parameter->hasUninstantiatedDefaultArg() ||
         (parameter->hasDefaultArg() &&
          (parameter->getType()->isPointerOrReferenceType() ||
           !parameter->getDefaultArg()->isEvaluatable(parameter->getASTContext())));
}

bool MayBeDormant(const clang::FunctionDecl& function) {
  // PrepareMethods makes an undefined method weak only if nothing uses it.
  return function.isInlined() || function.isTemplateInstantiation() ||
         !function.isExternallyVisible() || (!function.isDefined() && function.isUsed()) ||
         llvm::any_of(function.parameters(), DefaultMayRunCode);
}

}  // namespace

std::string AdmitUnasked(const clang::FunctionDecl& function, ExportTable& table) {
  if (!MayBeDormant(function)) return "";
  if (!table.dormant_error.empty())
    return "it is left out with the other inline code, of which some does not build: " +
           table.dormant_error;
  table.wakes_dormant_code = true;
  return "";
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/exports/wrappers.h"

#include <clang/AST/Mangle.h>

#include "src/jit/compiler/exports/lookup.h"
#include "src/jit/compiler/exports/methods.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/jit/compiler/shapes/result_shapes.h"

namespace hotjit::compiler {

void Wrappers::Add(const std::string& name, Wrapped wrapped, const Bound& bound, bool is_defined) {
  const clang::FunctionDecl& function = *wrapped.function;
  const size_t number = table_.wrapper_count++;
  const std::string symbol = clang::ASTNameGenerator(compiler_.getASTContext()).getName(&function);
  wrapped.binding = {bound.signature,
                     std::string(kWrapperPrefix) + table_.tag + std::to_string(number), true,
                     symbol};
  table_.rows[name] = {wrapped.binding,
                       symbol,
                       is_defined,
                       number,
                       !function.isExternallyVisible(),
                       PlaceOf(function.getLocation(), compiler_.getSourceManager())};
  wrapped_.push_back(std::move(wrapped));
  for (const clang::QualType object : bound.returned_classes) AddMethods(object);
}

void Wrappers::AddMethods(clang::QualType object) {
  if (!wrapped_classes_.insert(object).second) return;
  const Records records(compiler_.getSema(), origins_, injector_.location());
  const std::string owner = records.Describe(object).name;
  for (auto& [name, prepared] :
       PrepareMethods(object, compiler_.getSema(), origins_, injector_.location(), table_)) {
    if (const auto* reason = std::get_if<std::string>(&prepared)) {
      table_.unbound_methods[owner][name] = *reason;
      continue;
    }
    clang::FunctionDecl* method = std::get<clang::CXXMethodDecl*>(prepared);
    const auto outcome = BindSignature(*method, name, records, origins_, object);
    const auto* bound = std::get_if<Bound>(&outcome);
    const std::string obstacle =
        bound == nullptr ? std::get<Unbindable>(outcome).reason : callees_.FindObstacle(*method);
    if (obstacle.empty()) {
      Add(RowOfMethod(owner, name), {method, name, {}, object}, *bound, /*is_defined=*/true);
    } else {
      table_.unbound_methods[owner][name] = obstacle;
    }
  }
}

void Wrappers::WriteHelpers() {
  std::string helpers;
  for (const Wrapped& wrapped : wrapped_) helpers += WriteDefaultHelpers(wrapped, injector_);
  injector_.AddOurs(helpers);
}

void Wrappers::ReadShapes() const {
  llvm::StringMap<const clang::FunctionDecl*> functions;
  for (const Wrapped& wrapped : wrapped_) functions[wrapped.binding.wrapper] = wrapped.function;
  for (auto& [name, row] : table_.rows) {
    Signature& signature = row.binding.signature;
    if (const clang::FunctionDecl* function = functions.lookup(row.binding.wrapper))
      signature.shapes = ReadResultShapes(*function, signature);
  }
}

std::string Wrappers::WriteInstantiations() const {
  std::string text;
  for (const auto [index, wrapped] : llvm::enumerate(wrapped_)) {
    if (wrapped.function->isTemplateInstantiation())
      text += "\n\n[[maybe_unused]] static auto hotjit_exported_" + std::to_string(index) + " = " +
              SpellAddress(*wrapped.function) + ";";
  }
  return text;
}

void Wrappers::Write() {
  std::string wrappers;
  for (const Wrapped& wrapped : wrapped_) {
    for (clang::ParmVarDecl* parameter : wrapped.function->parameters()) {
      const size_t index = wrapped.first_parameter() + parameter->getFunctionScopeIndex();
      // The check also instantiates the default of a template's parameter.
      if (wrapped.binding.signature.parameters[index].default_value.empty() ||
          compiler_.getSema().CheckCXXDefaultArgExpr(injector_.location(), wrapped.function,
                                                     parameter)) {
        continue;
      }
      const std::string helper = DefaultHelperName(wrapped, index);
      LookUpName(compiler_.getSema(), helper)
          .at(0)
          ->getAsFunction()
          ->getParamDecl(0)
          ->setDefaultArg(parameter->getInit());
    }
    wrappers += WriteWrapper(wrapped, injector_);
  }
  injector_.AddOurs(wrappers);
}

}  // namespace hotjit::compiler

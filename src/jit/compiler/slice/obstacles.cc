#include "src/jit/compiler/slice/obstacles.h"

#include <clang/AST/DeclTemplate.h>

namespace hotjit::compiler {
namespace {

bool HasUnnameableArgument(llvm::ArrayRef<clang::TemplateArgument> arguments) {
  return llvm::any_of(arguments, [](const clang::TemplateArgument& argument) {
    if (argument.getKind() == clang::TemplateArgument::Pack)
      return HasUnnameableArgument(argument.pack_elements());
    return argument.getKind() == clang::TemplateArgument::Type &&
           argument.getAsType()->hasUnnamedOrLocalType();
  });
}

}  // namespace

std::optional<Problem> FindUnreachableKernel(const TranslationUnit& unit,
                                             const std::vector<DeviceEntity>& entities,
                                             const SliceRules& rules) {
  const std::string compiler = rules.names().title;
  for (const auto& [entity, symbol] : entities) {
    const clang::FunctionDecl* kernel = entity->getAsFunction();
    if (kernel == nullptr || kernel->getTemplateSpecializationArgs() == nullptr) continue;
    const Place place =
        PlaceOf(kernel->getPointOfInstantiation(), unit.compiler().getSourceManager());
    const std::string subject = "the kernel '" + kernel->getQualifiedNameAsString() + "' ";
    if (!unit.origins().IsUser(kernel->getLocation())) {
      return Problem{place,
                     subject + "belongs to a library whose host code " + compiler + " cannot read"};
    }
    if (HasUnnameableArgument(kernel->getTemplateSpecializationArgs()->asArray())) {
      return Problem{place, subject + "is instantiated with a lambda or a local type, which " +
                                compiler + " cannot be told of"};
    }
  }
  return std::nullopt;
}

}  // namespace hotjit::compiler

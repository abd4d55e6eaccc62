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

// Whether a use of the name would find something else. A base class or a test for the member's
// presence can make a member's absence silent.
bool HasNamesake(const clang::NamedDecl& declaration, HostOnly& host_only) {
  const clang::DeclContext* scope = declaration.getDeclContext()->getRedeclContext();
  if (const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(scope);
      owner != nullptr && (owner->getNumBases() > 0 || !llvm::isa<clang::TypeDecl>(declaration)))
    return true;
  for (scope = scope->getParent(); scope != nullptr; scope = scope->getParent()) {
    const auto has_it = [&](const clang::DeclContext& where) {
      return llvm::any_of(where.lookup(declaration.getDeclName()), [&](const clang::Decl* other) {
        return other->getAsFunction() == nullptr && !host_only.Is(other);
      });
    };
    if (!scope->isLookupContext()) continue;
    if (has_it(*scope) ||
        llvm::any_of(scope->using_directives(), [&](const clang::UsingDirectiveDecl* directive) {
          return has_it(*directive->getNominatedNamespace());
        }))
      return true;
  }
  return false;
}

// A member's name, such as `value`, says little without its class's.
bool IsReached(const clang::Decl& declaration, const DeviceNames& device_names) {
  const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(declaration.getDeclContext());
  return device_names.Reaches(declaration) && (owner == nullptr || IsReached(*owner, device_names));
}

bool CouldBeReplaced(const clang::NamedDecl& declaration, HostOnly& host_only) {
  const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(declaration.getDeclContext());
  if (owner != nullptr && (owner->isLambda() || host_only.Is(owner))) return false;
  if (llvm::isa<clang::ClassTemplateSpecializationDecl, clang::VarTemplateSpecializationDecl>(
          declaration)) {
    return !host_only.IsSpecializedForHost(declaration);
  }
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration))
    return function->isConstexpr() && !host_only.SignatureUsesHostOnly(*function);
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
    const bool is_constant = variable->getType().isConstQualified() && variable->hasInit() &&
                             (variable->isTemplated() || variable->hasConstantInitialization());
    return is_constant && !variable->getType()->isPointerType() &&
           !host_only.TypeUsesHostOnly(*variable) && HasNamesake(declaration, host_only);
  }
  return llvm::isa<clang::TypeDecl>(declaration) && HasNamesake(declaration, host_only);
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

std::optional<Problem> FindMissedDeclaration(const TranslationUnit& unit, HostOnly& host_only,
                                             const DeviceNames& device_names,
                                             std::map<std::string, size_t> mentions) {
  const Origins& origins = unit.origins();
  // A class template's own declaration mentions its name. That is not a use of a specialisation.
  for (const auto& [declaration, is_host_only] : host_only.decided()) {
    const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(declaration);
    if (!is_host_only && record != nullptr && record->getDescribedClassTemplate() != nullptr &&
        record->getLexicalDeclContext()->isFileContext() && record->getLocation().isFileID() &&
        origins.IsUser(record->getLocation())) {
      --mentions[record->getName().str()];
    }
  }
  std::map<clang::SourceLocation, const clang::NamedDecl*> in_order;
  for (const auto& [declaration, is_host_only] : host_only.decided()) {
    const auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration);
    if (!is_host_only || named == nullptr) continue;
    const Header& header = origins.Of(named->getLocation());
    // An operator or a constructor is used without being named.
    if (header.origin == Origin::kUser && header.self_slicing_library == nullptr &&
        (header.is_borrowed || IsReached(*named, device_names)) &&
        (named->getIdentifier() == nullptr || mentions[named->getName().str()] != 0)) {
      in_order[named->getLocation()] = named;
    }
  }
  for (const auto& [location, named] : in_order) {
    if (!CouldBeReplaced(*named, host_only)) continue;
    return Problem{
        PlaceOf(location, unit.compiler().getSourceManager()),
        "device code may use '" + named->getNameAsString() + "', which is built on host code"};
  }
  return std::nullopt;
}

}  // namespace hotjit::compiler

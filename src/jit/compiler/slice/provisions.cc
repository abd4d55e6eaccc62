#include "src/jit/compiler/slice/provisions.h"

#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/slice/copies.h"

namespace hotjit::compiler {
namespace {

const clang::NamespaceDecl* OutermostNamespace(const clang::Decl& declaration) {
  const auto* outermost = llvm::dyn_cast<clang::NamespaceDecl>(&declaration);
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope)) outermost = space;
  }
  return outermost;
}

const Library* LibraryThatDeclares(const clang::Decl& declaration) {
  const clang::NamespaceDecl* outermost = OutermostNamespace(declaration);
  if (outermost == nullptr) return nullptr;
  for (const Library* library : AllLibraries()) {
    if (llvm::is_contained(library->names().namespaces, outermost->getName())) return library;
  }
  return nullptr;
}

std::string NameOf(const clang::NamedDecl& declaration) {
  return declaration.getIdentifier() == nullptr ? "" : declaration.getName().str();
}

bool IsAtFileScope(const clang::Decl& declaration) {
  return declaration.getDeclContext()->getRedeclContext()->isFileContext();
}

}  // namespace

Provisions::Provisions(const TranslationUnit& unit, const SliceRules& rules)
    : unit_(unit),
      rules_(rules),
      package_(LibraryOfDialect(unit.session().job.request)),
      stand_in_by_name_(IndexStandIns(unit.session(), rules)),
      standard_(unit) {}

HeaderUse Provisions::UseOf(const clang::Decl& declaration) const {
  return rules_.UseOf(unit_.origins().Of(DefinitionOf(declaration).getLocation()));
}

const StandIn* Provisions::StandInFor(const std::string& name) const {
  const auto found = stand_in_by_name_.find(name);
  return found == stand_in_by_name_.end() ? nullptr : &found->second;
}

// Such as int64_t, a library's name for float2, its opaque handle, or its list of options.
bool Provisions::IsCopyable(const clang::NamedDecl& declaration) {
  if (!IsAtFileScope(declaration)) return false;
  if (const auto* enumeration = llvm::dyn_cast<clang::EnumDecl>(&declaration)) {
    // The system's may come a second time, with the standard headers.
    const Header& header = unit_.origins().Of(declaration.getLocation());
    return enumeration->getDefinition() != nullptr && !IsInLibraryHeader(declaration) &&
           ((header.origin == Origin::kToolkit && header.name.find('/') == std::string::npos) ||
            LibraryThatDeclares(declaration) != nullptr || header.name.starts_with("dlpack/"));
  }
  const auto* alias = llvm::dyn_cast<clang::TypedefNameDecl>(&declaration);
  if (alias == nullptr) return false;
  const clang::QualType type = alias->getUnderlyingType();
  if (const clang::TagDecl* tag = type->getAsTagDecl()) {
    if (llvm::isa<clang::EnumDecl>(tag)) return WayOf(*tag) == Way::kCopy;
    return tag->getIdentifier() != nullptr && UseOf(*tag) == HeaderUse::kBuiltIn && Has(*tag);
  }
  if (const auto* callback = type->isFunctionPointerType()
                                 ? type->getPointeeType()->getAs<clang::FunctionProtoType>()
                                 : nullptr) {
    const auto needs_nothing = [&](clang::QualType part) {
      if (part->isPointerType()) part = part->getPointeeType();
      const clang::RecordDecl* record = part->getAsRecordDecl();
      return record == nullptr ? part->isBuiltinType() : UseOf(*record) == HeaderUse::kBuiltIn;
    };
    return needs_nothing(callback->getReturnType()) &&
           llvm::all_of(callback->param_types(), needs_nothing);
  }
  // A handle may point to a struct that only reserves room.
  const clang::RecordDecl* pointee =
      type->isPointerType() ? type->getPointeeType()->getAsRecordDecl() : nullptr;
  return IsSelfContained(type) ||
         (pointee != nullptr &&
          pointee->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
          pointee->isStruct() && UseOf(*pointee) == HeaderUse::kWithheld &&
          unit_.origins().Of(pointee->getLocation()).origin == Origin::kToolkit);
}

bool Provisions::IsPlainHostFunction(const clang::NamedDecl& declaration) const {
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
  return function != nullptr && function->isExternC() && !function->isVariadic() &&
         UseOf(*function) == HeaderUse::kWithheld && IsSelfContained(function->getReturnType()) &&
         llvm::all_of(function->parameters(),
                      [](const auto* parameter) { return IsSelfContained(parameter->getType()); });
}

bool Provisions::IsInLibraryHeader(const clang::NamedDecl& declaration) const {
  return package_ != nullptr &&
         HasAnyPrefix(unit_.origins().Of(DefinitionOf(declaration).getLocation()).name,
                      package_->names().device_headers);
}

Provisions::Way Provisions::WayOfNamespace(const clang::NamespaceDecl& space) {
  if (UseOf(space) == HeaderUse::kIncluded) return Way::kToolkit;
  if (!OutermostNamespace(space)->isStdNamespace() && LibraryThatDeclares(space) == nullptr)
    return Way::kNone;
  if (!llvm::is_contained(namespaces_, &space)) namespaces_.push_back(&space);
  return Way::kCopy;
}

Provisions::Way Provisions::WayOf(const clang::NamedDecl& declaration) {
  const clang::FunctionDecl* function = declaration.getAsFunction();
  // Clang declares a built-in wherever it is first used.
  if (declaration.getLocation().isInvalid() ||
      (function != nullptr && function->isImplicit() && function->getBuiltinID() != 0))
    return Way::kToolkit;
  if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(&declaration))
    return WayOfNamespace(*space);
  const std::string name = NameOf(declaration);
  const HeaderUse use = UseOf(declaration);
  if (use != HeaderUse::kWithheld) {
    const auto* alias = llvm::dyn_cast<clang::TypedefNameDecl>(&declaration);
    if (use == HeaderUse::kBuiltIn && !name.empty() &&
        !rules_.HasBuiltIn(unit_.session().job.toolchain.gpu, name)) {
      return alias != nullptr && IsSelfContained(alias->getUnderlyingType()) ? Way::kCopy
                                                                             : Way::kNone;
    }
    return function == nullptr || function->isConstexpr() || IsMarkedForDevice(*function)
               ? Way::kToolkit
               : Way::kNone;
  }
  if (const StandIn* stand_in = StandInFor(name)) {
    const bool is_standard = declaration.isInStdNamespace() ||
                             declaration.getDeclContext()->getRedeclContext()->isTranslationUnit();
    if (stand_in->library == nullptr ? is_standard
                                     : LibraryThatDeclares(declaration) == stand_in->library)
      return Way::kStandIn;
  }
  if (IsCopyable(declaration)) return Way::kCopy;
  if (IsInLibraryHeader(declaration)) return Way::kLibraryHeader;
  return standard_.HeaderOf(declaration).empty() ? Way::kNone : Way::kStandardHeader;
}

std::string Provisions::HeaderFor(const clang::NamedDecl& declaration) {
  if (!IsInLibraryHeader(declaration)) return standard_.HeaderOf(declaration);
  return unit_.origins().Of(DefinitionOf(declaration).getLocation()).name;
}

void Provisions::NoteUse(const clang::Decl& declaration) {
  const auto* type = llvm::dyn_cast<clang::TypeDecl>(&declaration);
  if (type != nullptr && IsAtFileScope(*type) && IsCostly(*type) &&
      WayOf(*type) == Way::kStandardHeader)
    used_standard_headers_.insert(HeaderFor(*type));
}

bool Provisions::IsCostly(const clang::Decl& declaration) {
  const auto* named = llvm::dyn_cast<clang::NamedDecl>(&declaration);
  if (named == nullptr || unit_.origins().IsUser(declaration.getLocation())) return false;
  // A member comes with its class.
  if (const auto* owner = llvm::dyn_cast<clang::TagDecl>(declaration.getDeclContext()))
    return IsCostly(*owner);
  const Way way = WayOf(*named);
  return way == Way::kLibraryHeader ||
         (way == Way::kStandardHeader &&
          !llvm::is_contained(kLightStandardHeaders, HeaderFor(*named)));
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/exports/methods.h"

#include <clang/Sema/Lookup.h>

#include "src/jit/compiler/exports/dormant_code.h"
#include "src/jit/compiler/frontend/device_bodies.h"

namespace hotjit::compiler {
namespace {

void AddNames(const clang::CXXRecordDecl& record, const Origins& origins,
              llvm::SetVector<clang::IdentifierInfo*>& names) {
  if (!origins.IsUser(record.getLocation())) return;
  for (const clang::Decl* member : record.decls()) {
    const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(member->getAsFunction());
    if (method != nullptr && method->getIdentifier() != nullptr)
      names.insert(method->getIdentifier());
  }
  for (const clang::CXXBaseSpecifier& base : record.bases())
    AddNames(*base.getType()->getAsCXXRecordDecl()->getDefinition(), origins, names);
}

}  // namespace

std::map<std::string, std::variant<clang::CXXMethodDecl*, std::string>> PrepareMethods(
    clang::QualType type, clang::Sema& sema, const Origins& origins, clang::SourceLocation location,
    ExportTable& table) {
  clang::CXXRecordDecl& record = *type->getAsCXXRecordDecl()->getDefinition();
  llvm::SetVector<clang::IdentifierInfo*> names;
  AddNames(record, origins, names);
  std::map<std::string, std::variant<clang::CXXMethodDecl*, std::string>> methods;
  for (clang::IdentifierInfo* name : names) {
    clang::LookupResult found(sema, name, location, clang::Sema::LookupMemberName);
    found.suppressDiagnostics();
    sema.LookupQualifiedName(found, &record);
    auto& entry = methods[name->getName().str()];
    auto* method = found.getAsSingle<clang::CXXMethodDecl>();
    if (method == nullptr) {
      entry = "it is overloaded or a template";
    } else if (found.begin().getAccess() != clang::AS_public) {
      entry = "it is not public";
    } else if (!sema.checkAddressOfFunctionIsAvailable(method)) {
      entry = "its constraints are not met";
    } else if (std::string refusal = AdmitUnasked(*method, table); !refusal.empty()) {
      entry = std::move(refusal);
    } else if (!IsDeviceOnly(*method) &&
               method->isImplicitlyInstantiable() && (!SucceedsQuietly(sema, [&] {
                 sema.InstantiateFunctionDefinition(location, method, /*Recursive=*/true);
               }) || method->isInvalidDecl())) {
      entry = "it does not compile for this instantiation of its class";
    } else if (method->getReturnType()->isUndeducedType()) {
      entry = "it is not defined";
    } else {
      if (!method->isDefined() && !method->isVirtual() && !method->isUsed() &&
          !IsDeviceOnly(*method)) {
        if (!method->isExternallyVisible() || method->isInlined()) {
          entry = "it is not defined";
          continue;
        }
        method->addAttr(clang::WeakAttr::CreateImplicit(sema.getASTContext()));
      }
      entry = method;
    }
  }
  return methods;
}

}  // namespace hotjit::compiler

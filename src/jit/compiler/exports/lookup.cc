#include "src/jit/compiler/exports/lookup.h"

#include <clang/Sema/Lookup.h>

namespace hotjit::compiler {

std::vector<clang::NamedDecl*> LookUpName(clang::Sema& sema, llvm::StringRef qualified_name) {
  clang::ASTContext& context = sema.getASTContext();
  llvm::SmallVector<llvm::StringRef> components;
  qualified_name.take_until([](char letter) { return letter == '<'; })
      .split(components, "::", -1, /*KeepEmpty=*/false);
  clang::DeclContext* scope = context.getTranslationUnitDecl();
  std::vector<clang::NamedDecl*> found;
  for (const llvm::StringRef& component : components) {
    if (scope == nullptr) return {};
    clang::LookupResult result(sema, &context.Idents.get(component.trim()), {},
                               clang::Sema::LookupOrdinaryName);
    result.suppressDiagnostics();
    if (context.getLangOpts().CPlusPlus) {
      sema.LookupQualifiedName(result, scope);
    } else if (components.size() == 1) {
      sema.LookupName(result, sema.TUScope);
    }
    found.clear();
    scope = nullptr;
    for (clang::NamedDecl* declaration : result) {
      found.push_back(declaration->getUnderlyingDecl());
      if (auto* space = llvm::dyn_cast<clang::NamespaceDecl>(found.back())) scope = space;
      if (auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(found.back()))
        scope = record->getDefinition();
    }
  }
  return found;
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/device/device_warnings.h"

#include <clang/AST/DeclCXX.h>

#include <set>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Collects every name that host code could have used. The locals of device functions are not among
// them.
void CollectNames(const clang::DeclContext& scope, const Origins& origins,
                  std::set<std::string>& names) {
  for (const clang::Decl* declaration : scope.noload_decls()) {
    if (!origins.IsUser(declaration->getLocation())) continue;
    if (const auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration);
        named != nullptr && !llvm::isa<clang::FieldDecl>(named)) {
      names.insert(named->getNameAsString());
    }
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::RecordDecl>(declaration)) {
      CollectNames(*llvm::cast<clang::DeclContext>(declaration), origins, names);
    }
  }
}

}  // namespace

std::vector<Problem> WarningsOfTheSource(std::vector<Problem> warnings, const Slice& slice,
                                         const TranslationUnit& unit) {
  std::set<std::string> names;
  CollectNames(*unit.compiler().getASTContext().getTranslationUnitDecl(), unit.origins(), names);
  std::erase_if(warnings, [&](const Problem& warning) {
    if (warning.place.file.empty()) return false;
    if (!slice.originals.contains(warning.place.file)) return true;
    // As in: variable "ns::x" was declared but never referenced
    const llvm::StringRef text = warning.text;
    if (!text.contains(" but never ")) return false;
    const std::vector<std::string> parts =
        Split(text.split('"').second.split('"').first.split('(').first, ": ");
    return !text.starts_with("variable") || parts.empty() || names.contains(parts.back());
  });
  return warnings;
}

}  // namespace hotjit::compiler

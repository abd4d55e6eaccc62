#include "src/jit/compiler/link/undefined_symbols.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Demangle/Demangle.h>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

class UseFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  UseFinder(const clang::Decl& wanted, const Origins& origins)
      : wanted_(wanted.getCanonicalDecl()), origins_(origins) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* use) override { return See(use->getDecl(), use); }
  bool VisitMemberExpr(const clang::MemberExpr* use) override {
    return See(use->getMemberDecl(), use);
  }
  bool VisitCXXConstructExpr(const clang::CXXConstructExpr* use) override {
    return See(use->getConstructor(), use);
  }

  clang::SourceLocation found;

 private:
  bool See(const clang::Decl* declaration, const clang::Expr* use) {
    if (declaration->getCanonicalDecl() != wanted_ || !origins_.IsUser(use->getExprLoc()))
      return true;
    found = use->getExprLoc();
    return false;
  }

  const clang::Decl* wanted_;
  const Origins& origins_;
};

std::optional<Place> FindUseOf(llvm::StringRef symbol, const TranslationUnit& unit) {
  const clang::ValueDecl* wanted = unit.DeclarationOf(symbol);
  if (wanted == nullptr) return std::nullopt;
  UseFinder finder(*wanted, unit.origins());
  for (const clang::Decl* declaration :
       unit.compiler().getASTContext().getTranslationUnitDecl()->noload_decls()) {
    if (unit.origins().IsUser(declaration->getLocation()) && !finder.TraverseDecl(declaration))
      break;
  }
  return PlaceOf(finder.found.isValid() ? finder.found : wanted->getLocation(),
                 unit.compiler().getSourceManager());
}

}  // namespace

void FindUsesIn(const Units& units, UndefinedSymbols& symbols) {
  for (auto& [symbol, place] : symbols) {
    for (const TranslationUnit& unit : units) {
      if (place.file.empty()) place = FindUseOf(symbol, unit).value_or(Place());
    }
  }
}

Problem DescribeUndefinedSymbol(const std::string& symbol, const Place& use) {
  const char* remedy =
      StartsWithAny(symbol, {"omp_", "GOMP_", "kmp_", "__kmpc_"})
          ? "it is OpenMP's, so add -fopenmp to extra_cflags, or to a GPU source's host flags"
          : "define it, or link its library with extra_ldflags";
  return {use, "undefined symbol '" + llvm::demangle(symbol) + "': " + remedy};
}

}  // namespace hotjit::compiler

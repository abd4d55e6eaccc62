#include "src/jit/compiler/slice/host_code.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>

#include <optional>

#include "src/jit/compiler/slice/slice.h"

namespace hotjit::compiler {
namespace {

namespace tok = clang::tok;

bool IsWritten(const clang::Decl& declaration) {
  const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(&declaration);
  if (record != nullptr && (record->isLambda() || clang::isTemplateInstantiation(
                                                      record->getTemplateSpecializationKind()))) {
    return false;
  }
  // `void f(struct Handle*)` declares Handle on the side.
  const auto* tag = llvm::dyn_cast<clang::TagDecl>(&declaration);
  if (tag != nullptr && !tag->isThisDeclarationADefinition() && !tag->isFreeStanding())
    return false;
  return !declaration.isImplicit() &&
         !llvm::isa<clang::AccessSpecDecl, clang::EmptyDecl>(declaration);
}

// Where only the host runs the caller, the device compiler drops both functions. Otherwise it
// misses this symbol.
std::string StubFor(const clang::FunctionDecl& function) {
  const std::string symbol =
      kHostFunctionPrefix +
      (function.getIdentifier() == nullptr ? "operator" : function.getName().str());
  return "{ [[noreturn]] void " + symbol + "(); " + symbol + "(); }";
}

class HostCodeFinder {
 public:
  HostCodeFinder(const TranslationUnit& unit, HostOnly& host_only)
      : origins_(unit.origins()),
        log_(unit.tokens()),
        tokens_(log_.tokens()),
        host_only_(host_only) {}

  template <class Declarations>
  void Visit(const Declarations& scope) {
    // `struct S {...} a, b;` is three declarations in one statement.
    std::map<size_t, std::vector<const clang::Decl*>> statements;
    for (const clang::Decl* declaration : scope) {
      if (!origins_.IsUser(declaration->getLocation()) || !IsWritten(*declaration)) continue;
      if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
        Visit(llvm::cast<clang::DeclContext>(declaration)->decls());
      } else if (const std::optional<size_t> start = log_.IndexOf(declaration->getBeginLoc())) {
        statements[log_.StartOfStatement(*start)].push_back(declaration);
      }
    }
    for (const auto& [first, declarations] : statements) VisitStatement(first, declarations);
  }

  // An explicit instantiation leaves no declaration in the AST, so it is found by its tokens. The
  // slice needs none: kernels are instantiated by name, and everything else when it is used.
  void CutExplicitInstantiations() {
    for (size_t i = 0; i + 1 < tokens_.size(); ++i) {
      if (KindAt(i) != tok::kw_template || KindAt(i + 1) == tok::less) continue;
      const size_t first = i > 0 && KindAt(i - 1) == tok::kw_extern ? i - 1 : i;
      if (log_.StartOfStatement(first) == first)
        cuts.push_back({first, log_.Next(first, {tok::semi})});
    }
  }

  // A library's macro cannot be edited. One that makes host code, such as a registration, goes
  // whole if all that is left of it is semicolons and empty blocks.
  void CutLibraryMacros(const clang::SourceManager& sources) {
    std::vector<bool> is_cut(tokens_.size());
    for (const Cut& cut : cuts) {
      for (size_t i = cut.first; i <= cut.last; ++i) is_cut[i] = true;
    }
    for (size_t first = 0, end = 0; first < tokens_.size(); first = end) {
      const clang::SourceLocation invocation = sources.getExpansionLoc(tokens_[first].location);
      size_t leftovers = 0;
      int depth = 0;
      bool is_debris = true;
      for (end = first;
           end < tokens_.size() && sources.getExpansionLoc(tokens_[end].location) == invocation;
           ++end) {
        if (is_cut[end]) continue;
        ++leftovers;
        if (KindAt(end) == tok::l_brace) ++depth;
        if (KindAt(end) == tok::r_brace) --depth;
        is_debris =
            is_debris && llvm::is_contained({tok::semi, tok::l_brace, tok::r_brace, tok::kw_extern,
                                             tok::kw_namespace, tok::string_literal},
                                            KindAt(end));
      }
      if (is_debris && depth == 0 && leftovers > 0 && leftovers < end - first)
        cuts.push_back({first, end - 1});
    }
  }

  std::vector<Cut> cuts;

 private:
  tok::TokenKind KindAt(size_t index) const { return tokens_[index].kind; }

  std::optional<size_t> EndOfBody(const clang::Decl* declaration) const {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(Unwrap(declaration));
    if (function == nullptr || !function->doesThisDeclarationHaveABody() ||
        function->isDefaulted()) {
      return std::nullopt;
    }
    return log_.IndexOf(function->getBody()->getEndLoc());
  }

  void CutBody(const clang::Decl* declaration, std::string replacement) {
    const std::optional<size_t> name = log_.IndexOf(declaration->getLocation());
    const std::optional<size_t> last = EndOfBody(declaration);
    if (!name || !last) return;
    cuts.push_back(
        {log_.Next(*name, {tok::colon, tok::l_brace, tok::kw_try}), *last, std::move(replacement)});
  }

  // Cuts `a` from `struct S {...} a;`, and `, b = f()` from `const int a = 1, b = f();`.
  void CutDeclarator(const clang::Decl* previous, const clang::Decl* declaration) {
    const std::optional<size_t> before = log_.IndexOf(previous->getEndLoc());
    const std::optional<size_t> last = log_.IndexOf(declaration->getEndLoc());
    if (before && last && *before < *last)
      cuts.push_back({*before + 1, log_.Next(*last + 1, {tok::comma, tok::semi}) - 1});
  }

  // Cuts `*a = f(),` from `const int *a = f(), b = 1;`.
  void CutFirstDeclarator(const clang::Decl* declaration) {
    std::optional<size_t> first = log_.IndexOf(declaration->getLocation());
    const std::optional<size_t> last = log_.IndexOf(declaration->getEndLoc());
    if (!first || !last || !llvm::isa<clang::DeclaratorDecl>(declaration)) return;
    for (size_t i = *first;
         i > 0 && llvm::is_contained({tok::star, tok::amp, tok::kw_const}, KindAt(i - 1)); --i) {
      if (KindAt(i - 1) != tok::kw_const) first = i - 1;
    }
    const size_t comma = log_.Next(*last + 1, {tok::comma, tok::semi});
    if (KindAt(comma) == tok::comma) cuts.push_back({*first, comma});
  }

  void VisitStatement(size_t first, const std::vector<const clang::Decl*>& declarations) {
    const auto is_host_only = [&](const clang::Decl* declaration) {
      return host_only_.Is(declaration);
    };
    if (llvm::all_of(declarations, is_host_only)) {
      if (host_only_.LosesOnlyItsBody(declarations[0])) return CutBody(declarations[0], ";");
      if (host_only_.IsNamedByDeviceCode(declarations[0]))
        return CutBody(declarations[0], StubFor(*Unwrap(declarations[0])->getAsFunction()));
      const std::optional<size_t> end_of_body = EndOfBody(declarations[0]);
      // The semicolon stays: it may be outside the macro that made the rest.
      cuts.push_back({first, end_of_body ? *end_of_body : log_.Next(first, {tok::semi}) - 1});
      return;
    }
    if (const auto* tag = llvm::dyn_cast<clang::TagDecl>(declarations[0]);
        tag != nullptr && declarations.size() > 1 &&
        llvm::all_of(llvm::drop_begin(declarations), is_host_only)) {
      // What is left of `static struct S {...} a;` must be a declaration.
      const size_t keyword = log_.IndexOf(tag->getBeginLoc()).value_or(first);
      if (tag->getIdentifier() == nullptr && !tag->isEnum())
        return cuts.push_back({first, log_.Next(first, {tok::semi}) - 1});
      if (keyword > first) cuts.push_back({first, keyword - 1});
    }
    bool has_kept = false;
    for (size_t i = 0; i < declarations.size(); ++i) {
      const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(Unwrap(declarations[i]));
      if (is_host_only(declarations[i])) {
        if (has_kept) {
          CutDeclarator(declarations[i - 1], declarations[i]);
        } else {
          CutFirstDeclarator(declarations[i]);
        }
        continue;
      }
      has_kept = true;
      if (record != nullptr && record->isThisDeclarationADefinition()) Visit(record->decls());
    }
  }

  const Origins& origins_;
  const TokenLog& log_;
  const std::vector<LoggedToken>& tokens_;
  HostOnly& host_only_;
};

}  // namespace

std::vector<Cut> FindHostCode(const TranslationUnit& unit, HostOnly& host_only) {
  HostCodeFinder finder(unit, host_only);
  finder.Visit(unit.UserDeclarations());
  finder.CutExplicitInstantiations();
  finder.CutLibraryMacros(unit.compiler().getSourceManager());
  return std::move(finder.cuts);
}

}  // namespace hotjit::compiler

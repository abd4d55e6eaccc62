#include "src/jit/compiler/slice/qualified_names.h"

#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/SetVector.h>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

namespace tok = clang::tok;

using Scopes = llvm::SetVector<const clang::DeclContext*>;

const clang::NamespaceDecl* AsNamespace(const clang::NamedDecl* declaration) {
  if (const auto* alias = llvm::dyn_cast<clang::NamespaceAliasDecl>(declaration))
    return alias->getNamespace();
  return llvm::dyn_cast<clang::NamespaceDecl>(declaration);
}

// As for `torch::Half`, which torch gets from c10 by a using-directive.
clang::DeclContextLookupResult LookUp(const clang::DeclContext& scope, clang::IdentifierInfo& name,
                                      int depth = 0) {
  constexpr int kMostDirectives = 3;
  clang::DeclContextLookupResult result = scope.lookup(&name);
  if (scope.isTranslationUnit() || depth == kMostDirectives) return result;
  for (const clang::UsingDirectiveDecl* directive : scope.using_directives()) {
    if (result.empty()) result = LookUp(*directive->getNominatedNamespace(), name, depth + 1);
  }
  return result;
}

struct Found {
  const clang::DeclContext* scope;  // the last namespace on the way
  size_t depth;                     // how many parts name namespaces
  std::vector<const clang::NamedDecl*> declarations;
};

Found Follow(const clang::DeclContext* scope, llvm::ArrayRef<std::string> parts) {
  clang::IdentifierTable& identifiers = scope->getParentASTContext().Idents;
  for (const auto [depth, part] : llvm::enumerate(parts)) {
    const clang::DeclContextLookupResult result = LookUp(*scope, identifiers.get(part));
    const clang::NamespaceDecl* inner = result.empty() ? nullptr : AsNamespace(result.front());
    if (inner == nullptr) return {scope, depth, {result.begin(), result.end()}};
    scope = inner->getPrimaryContext();
  }
  return {scope, parts.size(), {}};
}

bool IsValue(const clang::NamedDecl* declaration) {
  return llvm::isa<clang::VarDecl, clang::VarTemplateDecl, clang::EnumConstantDecl>(
      declaration->getUnderlyingDecl());
}

}  // namespace

void QualifiedNames::Note(const std::vector<RawToken>& tokens, size_t index) {
  const size_t directive = tokens[index].directive;
  // Null outside the token's own directive, or its own stretch of code.
  const auto at = [&](size_t other) {
    return other < tokens.size() && tokens[other].directive == directive ? &tokens[other] : nullptr;
  };
  const auto text_at = [&](size_t other) {
    return at(other) == nullptr ? std::string_view() : std::string_view(at(other)->text);
  };
  const bool is_in_macro = directive != RawToken::kNoDirective;
  if (is_in_macro && (text_at(directive + 1) != "define" || index <= directive + 2)) return;
  const std::string_view before = text_at(index - 1);
  // `return ::std::min` starts a name, and `cuda::std::min` has started already.
  if (before == "::" && at(index - 2) != nullptr && at(index - 2)->is_identifier() &&
      at(index - 2)->end == at(index - 1)->begin)
    return;

  Use use = {{tokens[index].text}, Role::kValue};
  size_t next = index + 1;
  for (; text_at(next) == "::" && at(next + 1) != nullptr && at(next + 1)->is_identifier();
       next += 2)
    use.first.push_back(tokens[next + 1].text);
  const size_t first = before == "::" ? index - 1 : index;
  if (text_at(first - 1) == "namespace" || (is_in_macro && at(next) == nullptr) ||
      (text_at(first - 1) == "=" && text_at(first - 3) == "namespace")) {
    use.second = Role::kNamespace;
  } else if (!IsOneOf(before, {".", "->"}) && at(next) != nullptr &&
             (at(next)->is_identifier() || use.first.size() > 1 ||
              IsOneOf(text_at(next), {"(", "<", "{", "&", ">", ">>"}) || before == "<")) {
    use.second = Role::kApplied;
  }
  uses_[is_in_macro ? tokens[directive + 2].text : ""].insert(std::move(use));
}

std::set<QualifiedNames::Use> QualifiedNames::UsesOfCode() const {
  std::set<Use> all;
  std::set<std::string> seen = {""};
  for (std::vector<std::string> waiting = {""}; !waiting.empty();) {
    const auto uses = uses_.find(waiting.back());
    waiting.pop_back();
    if (uses == uses_.end()) continue;
    for (const Use& use : uses->second) {
      all.insert(use);
      for (const std::string& part : use.first) {
        if (uses_.contains(part) && seen.insert(part).second) waiting.push_back(part);
      }
    }
  }
  return all;
}

std::vector<QualifiedNames::Meaning> QualifiedNames::Resolve(clang::ASTContext& context) const {
  const clang::DeclContext* global = context.getTranslationUnitDecl();
  const std::set<Use> uses = UsesOfCode();
  Scopes scopes;
  scopes.insert(global);
  // A name that a namespace lacks is a macro's parameter, which could be any bare name.
  bool has_parameter = false;
  const auto open_from = [&](const clang::DeclContext* scope) {
    for (const auto& [parts, role] : uses) {
      if (role != Role::kNamespace && parts.size() == 1) continue;
      const Found found = Follow(scope, parts);
      if (found.depth == 0 || !found.declarations.empty()) continue;
      has_parameter |= found.depth < parts.size() && found.scope->isStdNamespace();
      scopes.insert(found.scope);
    }
  };
  for (size_t i = 0; i < scopes.size(); ++i) open_from(scopes[i]);

  std::vector<Meaning> meanings;
  for (const auto& [parts, role] : uses) {
    if (parts.size() > 1) {
      Found found = Follow(global, parts);
      if (found.depth > 0) {
        meanings.push_back({std::move(found.declarations), role == Role::kApplied});
        continue;
      }
    }
    for (const clang::DeclContext* scope : scopes) {
      // The first part may be a macro for a namespace.
      for (size_t skipped = 0; skipped <= (uses_.contains(parts[0]) ? 1 : 0); ++skipped) {
        Found found = Follow(scope, llvm::ArrayRef(parts).drop_front(skipped));
        if (found.declarations.empty()) continue;
        if (role == Role::kValue && !has_parameter && scope->isStdNamespace() &&
            !IsValue(found.declarations[0]))
          continue;
        meanings.push_back({std::move(found.declarations), role == Role::kApplied});
      }
    }
  }
  return meanings;
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/exports/exporter.h"

#include <clang/AST/Mangle.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>

#include "src/jit/compiler/exports/type_binding.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/frontend/spelling.h"

namespace hotjit::compiler {
namespace {

constexpr int kSteps = 3;

std::string PointerName(size_t index) { return "hotjit_function_" + std::to_string(index); }

std::string CalleeFor(const clang::FunctionDecl& function) {
  return (function.getLangOpts().CPlusPlus ? "::" : "") + SpellName(function);
}

// Looks into `extern "C"` blocks and namespaces, and not into the prelude.
void CollectFunctions(const clang::DeclContext& scope,
                      std::vector<clang::FunctionDecl*>& functions) {
  for (clang::Decl* declaration : scope.noload_decls()) {
    if (llvm::isa<clang::LinkageSpecDecl, clang::NamespaceDecl>(declaration)) {
      CollectFunctions(*llvm::cast<clang::DeclContext>(declaration), functions);
    } else if (clang::FunctionDecl* function = declaration->getAsFunction()) {
      if (function->getIdentifier() != nullptr && !function->isImplicit())
        functions.push_back(function);
    }
  }
}

}  // namespace

Exporter::Exporter(const Request& request, clang::CompilerInstance& compiler,
                   const Origins& origins, ExportTable& table)
    : request_(request),
      compiler_(compiler),
      origins_(origins),
      table_(table),
      injector_(compiler, {[this] { NameInstantiations(); }, [this] { ChooseFunctions(); },
                           [this] { WriteWrappers(); }}) {}

std::string Exporter::Trailer(Language language) { return CodeInjector::Trailer(language, kSteps); }

// For a name with template arguments, this returns the template.
std::vector<clang::NamedDecl*> Exporter::Lookup(llvm::StringRef qualified_name) const {
  clang::ASTContext& context = compiler_.getASTContext();
  llvm::SmallVector<llvm::StringRef> components;
  qualified_name.take_until([](char letter) { return letter == '<'; })
      .split(components, "::", -1, /*KeepEmpty=*/false);
  clang::DeclContext* scope = context.getTranslationUnitDecl();
  std::vector<clang::NamedDecl*> found;
  for (const llvm::StringRef& component : components) {
    if (scope == nullptr) return {};
    clang::LookupResult result(compiler_.getSema(), &context.Idents.get(component.trim()), {},
                               clang::Sema::LookupOrdinaryName);
    result.suppressDiagnostics();
    if (context.getLangOpts().CPlusPlus) {
      compiler_.getSema().LookupQualifiedName(result, scope);
    } else if (components.size() == 1) {
      compiler_.getSema().LookupName(result, compiler_.getSema().TUScope);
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

void Exporter::NameInstantiations() {
  for (size_t i = 0; i < request_.functions.size(); ++i) {
    const std::string& name = request_.functions[i];
    if (!HasTemplateArguments(name) || table_.rows.contains(name) || Lookup(name).empty()) continue;
    if (!table_.wraps_any_declaration && !table_.declarations_to_wrap.contains(name)) {
      table_.declarations.try_emplace(name);
      continue;
    }
    injector_.AddOurs("static constexpr auto " + PointerName(i) + " = &");
    injector_.AddUsers(LabelOfRequest(i), name);
    injector_.AddOurs(";\n");
  }
}

void Exporter::Reject(const std::string& name, clang::SourceLocation location,
                      const std::string& reason) {
  if (request_.infer_functions) {
    table_.unbound[name] = reason;
    table_.helpers.erase(name);
    return;
  }
  clang::DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
  diagnostics.Report(location, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                                           "cannot export '%0': %1"))
      << name << reason;
}

void Exporter::Offer(clang::FunctionDecl& function, const std::string& name,
                     const std::string& callee) {
  clang::FunctionDecl& latest = *function.getMostRecentDecl();
  if (latest.getReturnType()->isUndeducedType()) {
    compiler_.getSema().DeduceReturnType(&latest, injector_.location());
  }
  std::variant<Signature, Unbindable> bound = BindSignature(latest, name);
  const std::string symbol = clang::ASTNameGenerator(compiler_.getASTContext()).getName(&latest);
  const bool is_defined = latest.isDefined() || latest.isTemplateInstantiation();
  const auto earlier = table_.rows.find(name);
  const bool may_wrap_declaration = table_.declarations_to_wrap.contains(name) ||
                                    (table_.wraps_any_declaration && !request_.infer_functions);
  if (!is_defined && earlier == table_.rows.end() && !may_wrap_declaration) {
    const auto* signature = std::get_if<Signature>(&bound);
    table_.declarations[name] = {symbol, signature == nullptr ? 0 : CountDefaults(*signature)};
    return;
  }
  if (earlier != table_.rows.end()) {
    ExportTable::Row& row = earlier->second;
    if (is_defined && row.is_defined && (row.symbol != symbol || !latest.isExternallyVisible())) {
      table_.rows.erase(earlier);
      Reject(name, latest.getLocation(), kDefinedTwice);
      return;
    }
    if (row.symbol != symbol && !is_defined) return;
    row.is_defined = row.is_defined || is_defined;
    // A declaration in one source may hold the defaults of a definition in another.
    const auto* signature = std::get_if<Signature>(&bound);
    if (row.symbol == symbol &&
        (signature == nullptr ||
         CountDefaults(*signature) <= CountDefaults(row.binding.signature))) {
      return;
    }
  }
  if (const auto* problem = std::get_if<Unbindable>(&bound)) {
    Reject(name, problem->location, problem->reason);
    if (problem->is_helper) table_.helpers.insert(name);
    return;
  }
  const size_t number = table_.wrapper_count++;
  const Binding binding{std::get<Signature>(std::move(bound)),
                        std::string(kWrapperPrefix) + table_.tag + std::to_string(number)};
  const bool was_defined = earlier != table_.rows.end() && earlier->second.is_defined;
  table_.rows[name] = {binding,
                       symbol,
                       is_defined || was_defined,
                       number,
                       !latest.isExternallyVisible(),
                       PlaceOf(latest.getLocation(), compiler_.getSourceManager())};
  wrapped_.push_back({&latest, callee, binding});
}

void Exporter::ChooseRequested(size_t index) {
  const std::string& name = request_.functions[index];
  std::vector<clang::NamedDecl*> found =
      Lookup(HasTemplateArguments(name) ? PointerName(index) : name);
  if (found.empty()) return;
  if (HasTemplateArguments(name)) {
    const auto* pointer = llvm::cast<clang::VarDecl>(found[0]);
    const auto* address =
        llvm::dyn_cast<clang::UnaryOperator>(pointer->getInit()->IgnoreImplicit());
    auto* function =
        address == nullptr
            ? nullptr
            : llvm::dyn_cast_or_null<clang::FunctionDecl>(
                  const_cast<clang::Expr*>(address->getSubExpr())->getReferencedDeclOfCallee());
    if (function != nullptr) return Offer(*function, name, PointerName(index));
    return Reject(name, pointer->getInit()->getEndLoc(), "it is not a function");
  }
  // The user's function may share its name with one of the C library's.
  std::erase_if(found, [&](const clang::NamedDecl* declaration) {
    return llvm::none_of(declaration->redecls(), [&](const clang::Decl* redeclaration) {
      return origins_.IsUser(redeclaration->getLocation());
    });
  });
  if (found.empty()) return;
  std::ranges::sort(found, {}, &clang::Decl::getLocation);
  const auto is_function = [](const clang::NamedDecl* declaration) {
    return llvm::isa<clang::FunctionDecl>(declaration);
  };
  const auto count = std::ranges::count_if(found, is_function);
  if (count == 1) {
    auto& function = *llvm::cast<clang::FunctionDecl>(*std::ranges::find_if(found, is_function));
    return Offer(function, name, CalleeFor(function));
  }
  std::string reason = "it is not a function";
  if (llvm::isa<clang::FunctionTemplateDecl>(found[0])) {
    reason = "it is a template; name an instantiation, as in '" + name + "<float>'";
  }
  if (count > 1) reason = "it is overloaded; give each overload a name of its own";
  Reject(name, found.back()->getLocation(), reason);
}

void Exporter::ChooseInferred() {
  std::vector<clang::FunctionDecl*> functions;
  CollectFunctions(*compiler_.getASTContext().getTranslationUnitDecl(), functions);
  const clang::SourceManager& sources = compiler_.getSourceManager();
  const auto leave_out_helper = [&](const std::string& name, const std::string& reason) {
    if (table_.unbound.try_emplace(name, reason).second) table_.helpers.insert(name);
  };
  std::vector<const clang::FunctionDecl*> in_namespaces;
  std::vector<clang::FunctionDecl*> with_defaults;  // which another part may define
  llvm::MapVector<llvm::StringRef, llvm::SmallSetVector<clang::FunctionDecl*, 2>> by_name;
  for (clang::FunctionDecl* function : functions) {
    const std::string name = function->getName().str();
    const clang::SourceLocation location = sources.getExpansionLoc(function->getLocation());
    if (!sources.isWrittenInMainFile(location) || function->isMain() ||
        !function->getDeclContext()->getRedeclContext()->isFileContext()) {
      continue;
    }
    if (!function->getDeclContext()->getRedeclContext()->isTranslationUnit()) {
      in_namespaces.push_back(function);
    } else if (!request_.infer_functions) {
      leave_out_helper(name, "it is not listed in `functions`");
    } else if (function->getTemplatedKind() != clang::FunctionDecl::TK_NonTemplate) {
      table_.unbound.try_emplace(name, "it is a template; list an instantiation in `functions`");
    } else if (!function->isExternallyVisible()) {
      leave_out_helper(name, "it is static; list it in `functions`");
    } else if (function->isThisDeclarationADefinition() || table_.rows.contains(name)) {
      by_name[function->getName()].insert(function->getCanonicalDecl());
    } else if (!table_.wraps_any_declaration &&
               function->getMinRequiredArguments() < function->getNumParams()) {
      with_defaults.push_back(function);
    }
  }
  // These come last, so that the reason given for a global function of the same name wins.
  for (const clang::FunctionDecl* function : in_namespaces) {
    const std::string full_name = SpellName(*function);
    const std::string remedy = "; pass functions=[\"" + full_name + "\"]";
    leave_out_helper(function->getName().str(), "it is in a namespace" + remedy);
    leave_out_helper(full_name, "it is in a namespace" + remedy);
    // For `module.space.function`.
    leave_out_helper(full_name.substr(0, full_name.find(':')),
                     "it is a namespace" + remedy + ", and index the module by that name");
  }
  for (const auto& [name, overloads] : by_name) {
    if (overloads.size() == 1) {
      Offer(*overloads[0], name.str(), CalleeFor(*overloads[0]));
    } else {
      table_.rows.erase(name.str());
      table_.overloaded.insert(name.str());
      Reject(name.str(), {}, "it is overloaded; give each overload a name of its own");
    }
  }
  for (clang::FunctionDecl* function : with_defaults) {
    if (!by_name.contains(function->getName()))
      Offer(*function, function->getName().str(), CalleeFor(*function));
  }
}

void Exporter::RememberNames(const clang::DeclContext& scope) {
  for (const clang::Decl* declaration : scope.noload_decls()) {
    if (!origins_.IsUser(declaration->getLocation())) continue;
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
      RememberNames(*llvm::cast<clang::DeclContext>(declaration));
    } else if (const clang::FunctionDecl* function = declaration->getAsFunction()) {
      table_.known.emplace(SpellName(*function),
                           PlaceOf(function->getLocation(), compiler_.getSourceManager()));
    }
  }
}

void Exporter::ChooseFunctions() {
  if (request_.is_native() || request_.infer_functions) ChooseInferred();
  for (size_t i = 0; i < request_.functions.size(); ++i) ChooseRequested(i);
  if (table_.rows.size() < request_.functions.size()) {
    RememberNames(*compiler_.getASTContext().getTranslationUnitDecl());
  }
  std::string helpers;
  for (const Wrapped& wrapped : wrapped_) helpers += WriteDefaultHelpers(wrapped);
  injector_.AddOurs(helpers);
}

void Exporter::WriteWrappers() {
  std::string wrappers;
  for (const Wrapped& wrapped : wrapped_) {
    for (clang::ParmVarDecl* parameter : wrapped.function->parameters()) {
      // The check also instantiates the default of a template's parameter.
      if (!parameter->hasDefaultArg() || compiler_.getSema().CheckCXXDefaultArgExpr(
                                             injector_.location(), wrapped.function, parameter)) {
        continue;
      }
      const std::string helper = DefaultHelperName(wrapped, parameter->getFunctionScopeIndex());
      Lookup(helper).at(0)->getAsFunction()->getParamDecl(0)->setDefaultArg(parameter->getInit());
    }
    wrappers += WriteWrapper(wrapped);
  }
  injector_.AddOurs(wrappers);
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/exports/exporter.h"

#include <clang/AST/Mangle.h>
#include <clang/Sema/Sema.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/exports/dormant_code.h"
#include "src/jit/compiler/exports/templates.h"
#include "src/jit/compiler/exports/type_binding.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/jit/compiler/variants/probe.h"

namespace hotjit::compiler {
namespace {

constexpr int kSteps = 4;
constexpr const char* kOverloaded = "it is overloaded; give each overload a name of its own";

std::string PointerName(size_t index) { return "hotjit_function_" + std::to_string(index); }

std::string CalleeFor(const clang::FunctionDecl& function) {
  return (function.getLangOpts().CPlusPlus ? "::" : "") + SpellName(function);
}

bool HasComposite(const Signature& signature) {
  return IsComposite(signature.result) ||
         llvm::any_of(signature.parameters,
                      [](const Parameter& each) { return IsComposite(each.type); });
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

Exporter::Exporter(const Job& job, const Unit& unit, clang::CompilerInstance& compiler,
                   const Origins& origins, ExportTable& table)
    : job_(job),
      request_(job.request),
      unit_(unit),
      compiler_(compiler),
      origins_(origins),
      table_(table),
      injector_(compiler, {[this] { ProbeVariant(); }, [this] { NameInstantiations(); },
                           [this] { ChooseFunctions(); }, [this] { wrappers_.Write(); }}),
      callees_(origins, table.wraps_any_declaration && job.request.units.size() == 1 &&
                            job.request.link_flags.empty()),
      wrappers_(compiler, origins, injector_, callees_, table) {}

std::string Exporter::Trailer(Language language) { return CodeInjector::Trailer(language, kSteps); }

void Exporter::ProbeVariant() {
  CheckMacrosAreKept(request_, compiler_.getSema(), origins_);
  if (request_.variant.unit != unit_.name()) return;
  const std::string& name = request_.variant.name;
  if (Lookup(name).empty()) return Reject(name, {}, "the source has no such template");
  AddProbe(name, injector_);
}

void Exporter::NameInstantiations() {
  const auto take_address = [&](const std::string& name, size_t index, const std::string& label) {
    injector_.AddOurs("static constexpr auto " + PointerName(index) + " = &");
    injector_.AddUsers(label, name);
    injector_.AddOurs(";\n");
  };
  if (request_.variant.unit == unit_.name() &&
      CheckProbe(request_.variant.name, compiler_.getSema()))
    take_address(request_.variant.name, request_.functions.size(), kLabelOfVariant);
  for (size_t i = 0; i < request_.functions.size(); ++i) {
    const std::string& name = request_.functions[i];
    if (!HasTemplateArguments(name) || table_.rows.contains(name) || Lookup(name).empty()) continue;
    if (!table_.wraps_any_declaration && !table_.declarations_to_wrap.contains(name)) {
      table_.declarations.try_emplace(name);
      continue;
    }
    take_address(name, i, LabelOfRequest(i));
  }
}

void Exporter::Reject(const std::string& name, clang::SourceLocation location,
                      const std::string& reason) {
  if (request_.infer_functions && name != request_.variant.name) {
    table_.unbound[name] = reason;
    table_.helpers.erase(name);
    return;
  }
  clang::DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
  diagnostics.Report(location, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                                           "cannot export '%0': %1"))
      << name << reason;
}

std::string Exporter::FindObstacle(const clang::FunctionDecl& function) {
  if (function.isInlined() && !IsKernel(function)) {
    // A wrapper would make the host compile it, and a helper for kernels need not allow that.
    if (IsMarkedForDevice(function))
      return "it is an inline __device__ function; list it in `functions`";
    if (std::string obstacle = callees_.FindObstacle(function); !obstacle.empty()) return obstacle;
  }
  return AdmitUnasked(function, table_);
}

void Exporter::Offer(clang::FunctionDecl& function, const std::string& name,
                     const std::string& callee) {
  clang::FunctionDecl& latest = *function.getMostRecentDecl();
  if (latest.getReturnType()->isUndeducedType()) {
    compiler_.getSema().DeduceReturnType(&latest, injector_.location());
  }
  std::variant<Bound, Unbindable> outcome =
      BindSignature(latest, name, {compiler_.getSema(), origins_, injector_.location()}, origins_);
  const Bound* bound = std::get_if<Bound>(&outcome);
  const std::string symbol = clang::ASTNameGenerator(compiler_.getASTContext()).getName(&latest);
  const bool is_defined = latest.isDefined() || latest.isTemplateInstantiation();
  const auto earlier = table_.rows.find(name);
  const bool may_wrap_declaration = table_.declarations_to_wrap.contains(name) ||
                                    (table_.wraps_any_declaration && !request_.infer_functions);
  if (!is_defined && earlier == table_.rows.end() && !may_wrap_declaration) {
    table_.declarations[name] = {symbol, bound == nullptr ? 0 : CountDefaults(bound->signature)};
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
    if (row.symbol == symbol && (bound == nullptr || CountDefaults(bound->signature) <=
                                                         CountDefaults(row.binding.signature))) {
      return;
    }
  }
  if (const auto* problem = std::get_if<Unbindable>(&outcome)) {
    Reject(name, problem->location, problem->reason);
    if (problem->is_helper) table_.helpers.insert(name);
    return;
  }
  if (request_.infer_functions && name != request_.variant.name && HasComposite(bound->signature)) {
    if (const std::string obstacle = FindObstacle(latest); !obstacle.empty()) {
      Reject(name, {}, obstacle);
      table_.helpers.insert(name);
      return;
    }
  }
  wrappers_.Add(name, {&latest, callee, {}}, *bound,
                is_defined || (earlier != table_.rows.end() && earlier->second.is_defined));
}

void Exporter::NoteTemplate(const std::string& name, const clang::FunctionTemplateDecl& declaration,
                            bool is_exported) {
  const clang::FunctionDecl& pattern = *declaration.getTemplatedDecl();
  if (!request_.is_native() || (IsDeviceOnly(pattern) && !IsKernel(pattern))) return;
  Template& described = table_.templates[name];
  if (described.is_defined && !pattern.isDefined()) return;
  described.name = name;
  described.is_defined = pattern.isDefined();
  described.unit = unit_.name();
  described.language = unit_.language == Language::kGpu ? BackendOf(job_).names.runtime : "c++";
  if (is_exported) DescribeTemplate(*declaration.getMostRecentDecl(), origins_, described);
}

void Exporter::ChooseInstantiation(const std::string& name, size_t index) {
  const std::vector<clang::NamedDecl*> found = Lookup(PointerName(index));
  if (found.empty()) return;
  const auto* pointer = llvm::cast<clang::VarDecl>(found[0]);
  const auto* address = llvm::dyn_cast<clang::UnaryOperator>(pointer->getInit()->IgnoreImplicit());
  auto* function =
      address == nullptr
          ? nullptr
          : llvm::dyn_cast_or_null<clang::FunctionDecl>(
                const_cast<clang::Expr*>(address->getSubExpr())->getReferencedDeclOfCallee());
  if (function == nullptr)
    return Reject(name, pointer->getInit()->getEndLoc(), "it is not a function");
  Offer(*function, name, PointerName(index));
  // A call of the template then reaches this instantiation.
  const std::string stem = llvm::StringRef(name).split('<').first.trim().str();
  if (index < request_.functions.size() && function->getPrimaryTemplate() != nullptr &&
      Lookup(stem).size() == 1)
    NoteTemplate(stem, *function->getPrimaryTemplate(), /*is_exported=*/true);
}

void Exporter::ChooseRequested(size_t index) {
  const std::string& name = request_.functions[index];
  if (HasTemplateArguments(name)) return ChooseInstantiation(name, index);
  std::vector<clang::NamedDecl*> found = Lookup(name);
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
  std::string reason = found.size() > 1 && found[0]->getAsFunction() != nullptr
                           ? kOverloaded
                           : "it is not a function";
  if (const auto* generic = llvm::dyn_cast<clang::FunctionTemplateDecl>(found[0]);
      generic != nullptr && found.size() == 1) {
    NoteTemplate(name, *generic, /*is_exported=*/true);
    if (table_.templates.contains(name)) return;
    reason = request_.is_native()
                 ? "it is a __device__ function"
                 : "it is a template; name an instantiation, as in '" + name + "<float>'";
  }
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
  llvm::MapVector<llvm::StringRef, llvm::SmallSetVector<const clang::FunctionTemplateDecl*, 2>>
      templates;
  for (clang::FunctionDecl* function : functions) {
    const std::string name = function->getName().str();
    const clang::SourceLocation location = sources.getExpansionLoc(function->getLocation());
    const clang::FunctionTemplateDecl* generic = function->getDescribedFunctionTemplate();
    const Header& header = origins_.Of(location);
    if (generic != nullptr && header.origin == Origin::kUser && !header.is_borrowed)
      NoteTemplate(SpellName(*generic), *generic, /*is_exported=*/false);
    if (!sources.isWrittenInMainFile(location) || function->isMain() ||
        !function->getDeclContext()->getRedeclContext()->isFileContext()) {
      continue;
    }
    if (!function->getDeclContext()->getRedeclContext()->isTranslationUnit()) {
      in_namespaces.push_back(function);
    } else if (!request_.infer_functions) {
      leave_out_helper(name, "it is not listed in `functions`");
    } else if (function->getTemplatedKind() != clang::FunctionDecl::TK_NonTemplate &&
               !request_.is_native()) {
      table_.unbound.try_emplace(name, "it is a template; list an instantiation in `functions`");
    } else if (function->isFunctionTemplateSpecialization()) {
      continue;
    } else if (!function->isExternallyVisible()) {
      leave_out_helper(name, "it is static; list it in `functions`");
    } else if (generic != nullptr && !table_.templates.contains(name)) {
      leave_out_helper(name, "it is a __device__ function");
    } else if (generic != nullptr) {
      templates[function->getName()].insert(generic->getCanonicalDecl());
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
  for (const auto& [name, overloads] : templates) {
    if (by_name.contains(name)) continue;
    if (overloads.size() == 1) {
      NoteTemplate(name.str(), *overloads[0], /*is_exported=*/true);
    } else {
      Reject(name.str(), {}, "it is an overloaded template; index the module by an instantiation");
    }
  }
  for (const auto& [name, overloads] : by_name) {
    if (overloads.size() == 1) {
      Offer(*overloads[0], name.str(), CalleeFor(*overloads[0]));
    } else {
      table_.rows.erase(name.str());
      table_.overloaded.insert(name.str());
      Reject(name.str(), {}, kOverloaded);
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
  if (request_.variant.unit == unit_.name())
    ChooseInstantiation(request_.variant.name, request_.functions.size());
  if (!llvm::all_of(request_.functions,
                    [&](const auto& name) { return table_.rows.contains(name); })) {
    RememberNames(*compiler_.getASTContext().getTranslationUnitDecl());
  }
  wrappers_.WriteHelpers();
}

}  // namespace hotjit::compiler

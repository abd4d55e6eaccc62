#include "src/jit/compiler/variants/probe.h"

#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/TemplateDeduction.h>

#include "src/jit/compiler/exports/lookup.h"

namespace hotjit::compiler {
namespace {

void ReportError(clang::Sema& sema, clang::SourceLocation location, const std::string& text) {
  clang::DiagnosticsEngine& diagnostics = sema.getDiagnostics();
  diagnostics.Report(location, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
      << text;
}

}  // namespace

void AddProbe(const std::string& name, CodeInjector& injector) {
  injector.AddOurs(
      "template <class hotjit_any> void hotjit_probe(hotjit_any hotjit_f) { hotjit_f(&");
  injector.AddUsers(kLabelOfVariant, name);
  injector.AddOurs("); }\n");
}

bool CheckProbe(const std::string& name, clang::Sema& sema) {
  const clang::FunctionDecl* probe = LookUpName(sema, "hotjit_probe").at(0)->getAsFunction();
  auto* call = llvm::dyn_cast<clang::CallExpr>(
      llvm::cast<clang::CompoundStmt>(probe->getBody())->body_front());
  auto* address = call == nullptr || call->getNumArgs() != 1
                      ? nullptr
                      : llvm::dyn_cast<clang::UnaryOperator>(call->getArg(0));
  auto* candidates =
      address == nullptr ? nullptr : llvm::dyn_cast<clang::OverloadExpr>(address->getSubExpr());
  const clang::SourceLocation place = LookUpName(sema, name).at(0)->getLocation();
  const std::string problem = "cannot instantiate '" + name + "'";
  if (candidates == nullptr) {
    ReportError(sema, place, problem + ": that is not the name of one instantiation");
    return false;
  }
  clang::TemplateSpecCandidateSet failed(place, /*ForTakingAddress=*/true);
  if (sema.ResolveSingleFunctionTemplateSpecialization(candidates, /*Complain=*/false, nullptr,
                                                       &failed) != nullptr)
    return true;
  const bool is_ambiguous = failed.size() + 1 < candidates->getNumDecls();
  ReportError(
      sema, place,
      problem + (is_ambiguous ? ": it is overloaded; give each overload a name of its own" : ""));
  failed.NoteCandidates(sema, place);
  return false;
}

void CheckMacrosAreKept(const Request& request, clang::Sema& sema, const Origins& origins) {
  clang::Preprocessor& preprocessor = sema.getPreprocessor();
  for (const std::string& name : request.variant.macros) {
    const clang::MacroInfo* macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
    if (macro != nullptr && origins.IsUser(macro->getDefinitionLoc()))
      ReportError(sema, macro->getDefinitionLoc(),
                  "cannot vary '" + name +
                      "', since the source defines it; put this inside '#ifndef " + name + "'");
  }
}

}  // namespace hotjit::compiler

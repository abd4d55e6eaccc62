#include "src/jit/compiler/device/second_opinion.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/FrontendActions.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/headers/precompile.h"
#include "src/jit/compiler/headers/skipped_includes.h"

namespace hotjit::compiler {
namespace {

class ParseAction : public clang::SyntaxOnlyAction {
 public:
  explicit ParseAction(const TranslationUnit& unit) : unit_(unit) {}

 protected:
  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    const Job& job = unit_.session().job;
    origins_.emplace(job, unit_.source().flags, compiler.getHeaderSearchOpts(),
                     compiler.getSourceManager());
    SkipPrecompiledIncludes(compiler.getPreprocessor(), unit_.headers(), *origins_);
    BackendOf(job).language.PoseAsVendorCompiler(compiler.getPreprocessor(), *origins_);
    SyntaxOnlyAction::ExecuteAction();
  }

 private:
  const TranslationUnit& unit_;
  std::optional<Origins> origins_;
};

}  // namespace

class SecondOpinion::Listener : public clang::DiagnosticConsumer {
 public:
  explicit Listener(SecondOpinion& opinion) : opinion_(opinion) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    namespace diag = clang::diag;
    if (level != clang::DiagnosticsEngine::Note)
      is_in_error_ = level >= clang::DiagnosticsEngine::Error;
    if (!is_in_error_ || !diagnostic.hasSourceManager() || diagnostic.getLocation().isInvalid())
      return;
    const clang::SourceManager& sources = diagnostic.getSourceManager();
    const clang::SourceLocation location = diagnostic.getLocation();
    // For a macro, one compiler may name the line of its use, and the other that of an argument.
    const clang::CharSourceRange use = sources.getExpansionRange(location);
    for (const clang::SourceLocation one : {location, use.getBegin(), use.getEnd()})
      opinion_.places_.push_back(PlaceOf(one, sources));
    const unsigned id = diagnostic.getID();
    if (id >= diag::DIAG_START_LEX && id < diag::DIAG_START_AST &&
        level != clang::DiagnosticsEngine::Note && !sources.isInSystemHeader(location))
      opinion_.syntax_errors_.push_back(PlaceOf(location, sources));
    if (id == diag::err_ref_bad_target && !opinion_.host_call_ &&
        diagnostic.getArgKind(2) == clang::DiagnosticsEngine::ak_nameddecl &&
        !sources.isInSystemHeader(sources.getExpansionLoc(location))) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const auto* callee = reinterpret_cast<const clang::NamedDecl*>(diagnostic.getRawArg(2));
      if (callee->hasAttr<clang::CUDADeviceAttr>() || callee->hasAttr<clang::CUDAGlobalAttr>())
        return;
      opinion_.host_call_ = {
          PlaceOf(location, sources),
          "device code cannot call the host function '" + callee->getNameAsString() + "'",
          {{PlaceOf(callee->getLocation(), sources), "it is not marked __device__"}}};
    }
  }

 private:
  SecondOpinion& opinion_;
  bool is_in_error_ = false;
};

SecondOpinion::SecondOpinion(const TranslationUnit& unit, const std::string& device_macros) {
  const UnitSource& source = unit.source();
  const std::string text =
      device_macros + "#line 1\n" + source.text + unit.exported_instantiations();
  Listener listener(*this);
  ParseAction action(unit);
  clang::CompilerInstance compiler(std::make_shared<clang::CompilerInvocation>(*source.invocation));
  compiler.getFrontendOpts().SkipFunctionBodies = false;
  compiler.getDiagnosticOpts().ShowCarets = false;
  UsePrelude(compiler, unit.session().job, &unit.prelude(), unit.session().recorder,
             {{source.path, text}});
  compiler.createDiagnostics(&listener, /*ShouldOwnClient=*/false);
  compiler.getDiagnostics().setIgnoreAllWarnings(true);
  compiler.ExecuteAction(action);
}

bool SecondOpinion::Confirms(const Problem& error) const {
  const Place& place = error.place;
  return llvm::any_of(places_,
                      [&](const Place& other) {
                        return other.file == place.file && other.line == place.line;
                      }) ||
         llvm::any_of(syntax_errors_, [&](const Place& other) {
           return other.file == place.file && other.line <= place.line;
         });
}

}  // namespace hotjit::compiler

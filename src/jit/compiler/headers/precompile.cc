#include "src/jit/compiler/headers/precompile.h"

#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <clang/Serialization/ASTWriter.h>
#include <llvm/Support/SaveAndRestore.h>
#include <malloc.h>

#include <set>

#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/directives.h"
#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/frontend/loose_syntax.h"
#include "src/jit/compiler/headers/support_object.h"

namespace hotjit::compiler {
namespace {

constexpr size_t kLargeBytes = 64 << 20;

struct Names {
  std::set<std::string> included;
  std::set<std::string> tested;
};

class NameLog : public clang::PPCallbacks {
 public:
  NameLog(const clang::Preprocessor& preprocessor, Names& names)
      : preprocessor_(preprocessor), names_(names) {}

  void Ifdef(clang::SourceLocation /*location*/, const clang::Token& name,
             const clang::MacroDefinition& /*macro*/) override {
    names_.tested.insert(name.getIdentifierInfo()->getName().str());
  }
  void Ifndef(clang::SourceLocation location, const clang::Token& name,
              const clang::MacroDefinition& macro) override {
    Ifdef(location, name, macro);
  }
  void If(clang::SourceLocation location, clang::SourceRange /*condition*/,
          ConditionValueKind /*value*/) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    const auto [file, offset] = sources.getDecomposedLoc(location);
    for (std::string& word : ReadDirectiveWords(sources.getBufferData(file), offset)) {
      if (clang::isValidAsciiIdentifier(word)) names_.tested.insert(std::move(word));
    }
  }
  void Elif(clang::SourceLocation location, clang::SourceRange condition, ConditionValueKind value,
            clang::SourceLocation /*first*/) override {
    If(location, condition, value);
  }

  void InclusionDirective(clang::SourceLocation /*hash*/, const clang::Token& /*keyword*/,
                          llvm::StringRef name, bool /*is_angled*/,
                          clang::CharSourceRange /*range*/, clang::OptionalFileEntryRef /*file*/,
                          llvm::StringRef /*search_path*/, llvm::StringRef /*relative_path*/,
                          const clang::Module* /*module*/, bool /*is_imported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    names_.included.insert(name.str());
  }

 private:
  const clang::Preprocessor& preprocessor_;
  Names& names_;
};

// Clang would leave virtual functions, and all that they need, for every source to instantiate.
class EagerGenerator : public clang::PCHGenerator {
 public:
  using PCHGenerator::PCHGenerator;

  void InitializeSema(clang::Sema& sema) override {
    sema_ = &sema;
    PCHGenerator::InitializeSema(sema);
  }
  void HandleTranslationUnit(clang::ASTContext& context) override {
    // Sema has let go of the file's scope by now, and needs it to declare built-in functions.
    const llvm::SaveAndRestore scope(sema_->TUScope, sema_->getCurScope());
    while (sema_->DefineUsedVTables()) sema_->PerformPendingInstantiations();
    // Clang would load each function on this list for every GPU source, to look for deferred
    // errors. It would find none, since a precompiled header does not store them.
    sema_->DeclsToCheckForDeferredDiags.clear();
    // The prelude's warnings are never shown.
    sema_->UnusedFileScopedDecls.erase(sema_->UnusedFileScopedDecls.begin(nullptr, true),
                                       sema_->UnusedFileScopedDecls.end());
    PCHGenerator::HandleTranslationUnit(context);
  }

 private:
  clang::Sema* sema_ = nullptr;
};

class PrecompileAction : public clang::ASTFrontendAction {
 public:
  std::shared_ptr<clang::PCHBuffer> output = std::make_shared<clang::PCHBuffer>();
  Names names;

 protected:
  clang::TranslationUnitKind getTranslationUnitKind() override { return clang::TU_Prefix; }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<NameLog>(compiler.getPreprocessor(), names));
    return SkipDeviceBodies(std::make_unique<EagerGenerator>(
        compiler.getPreprocessor(), compiler.getModuleCache(), "prelude.pch", "", output,
        compiler.getCodeGenOpts(), llvm::ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>(),
        /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false));
  }
};

std::shared_ptr<clang::PCHBuffer> WriteHeader(const Job& job, Language language,
                                              const HostFlags& flags,
                                              cache::InputRecorder& recorder, Report& report,
                                              Prelude& prelude) {
  DiagnosticCollector collector(report);
  clang::CompilerInstance compiler(
      MakeInvocation(job, language, flags, kPreludeSourcePath, recorder, report));
  compiler.getLangOpts().CompilingPCH = true;
  compiler.getDiagnosticOpts().ShowCarets = false;
  compiler.setVirtualFileSystem(MakeFileSystem(recorder, {{kPreludeSourcePath, prelude.source}}));
  compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
  PrecompileAction action;
  compiler.ExecuteAction(action);
  collector.Flush();
  if (!action.output->IsComplete) {
    report.Fail({{},
                 "the implicit headers did not compile. They need the system's C and C++ headers "
                 "(on Debian, the package g++), and flags that they accept"});
  }
  prelude.included_names.assign(action.names.included.begin(), action.names.included.end());
  prelude.tested_macros.assign(action.names.tested.begin(), action.names.tested.end());
  return action.output;
}

}  // namespace

Prelude Precompile(const Job& job, Language language, HostFlags flags, std::string source,
                   Report& report) {
  // Its warnings would appear only in the log of whichever module happened to need it first.
  flags.code.emplace_back("-w");
  cache::InputRecorder recorder(job.toolchain.environment);
  Prelude prelude;
  prelude.source = std::move(source);
  std::shared_ptr<clang::PCHBuffer> written =
      WriteHeader(job, language, flags, recorder, report, prelude);
  // A large header's AST can take a gigabyte. Give that back before the header is copied.
  if (written->Data.size() > kLargeBytes) malloc_trim(0);
  prelude.precompiled.assign(written->Data.data(), written->Data.size());
  written.reset();
  if (std::ranges::binary_search(prelude.tested_macros, kSupportMacro)) {
    CompileSupportObject(job, language, flags, recorder, report, prelude);
  }
  prelude.inputs = recorder.Finish();
  return prelude;
}

void UsePrelude(clang::CompilerInstance& compiler, const Prelude& prelude,
                cache::InputRecorder& recorder, std::map<std::string, std::string_view> in_memory) {
  compiler.getPreprocessorOpts().ImplicitPCHInclude = kPrecompiledPath;
  compiler.getPreprocessorOpts().DisablePCHOrModuleValidation =
      clang::DisableValidationForModuleKind::PCH;
  in_memory[kPreludeSourcePath] = prelude.source;
  compiler.setVirtualFileSystem(
      MakeFileSystem(recorder, in_memory, prelude.precompiled,
                     compiler.getLangOpts().CUDA ? TightenSyntax : nullptr));
}

}  // namespace hotjit::compiler

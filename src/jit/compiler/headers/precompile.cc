#include "src/jit/compiler/headers/precompile.h"

#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <clang/Serialization/ASTReader.h>
#include <clang/Serialization/ASTWriter.h>
#include <llvm/Support/SaveAndRestore.h>
#include <malloc.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/exports/tensor_writes.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/frontend/loose_syntax.h"
#include "src/jit/compiler/gcc/pragmas.h"
#include "src/jit/compiler/headers/header_log.h"
#include "src/jit/compiler/headers/support_object.h"
#include "src/jit/compiler/parse/token_log.h"

namespace hotjit::compiler {
namespace {

constexpr size_t kLargeBytes = 32 << 20;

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

// Reads the headers as the source's own parse would have.
class PrecompileAction : public clang::ASTFrontendAction {
 public:
  PrecompileAction(const PreludeRecipe& recipe, PreludeParts<std::string>& parts)
      : recipe_(recipe), parts_(parts) {}

  std::shared_ptr<clang::PCHBuffer> output = std::make_shared<clang::PCHBuffer>();

 protected:
  clang::TranslationUnitKind getTranslationUnitKind() override { return clang::TU_Prefix; }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    std::unique_ptr<clang::ASTConsumer> consumer = std::make_unique<EagerGenerator>(
        compiler.getPreprocessor(), compiler.getModuleCache(), file.str() + ".pch", "", output,
        compiler.getCodeGenOpts(), llvm::ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>(),
        /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false);
    if (is_included() && recipe_.job.request.is_native())
      consumer = MarkTensorWrites(std::move(consumer));
    if (!recipe_.device_pass.empty()) return consumer;
    // Headers that leave a target in force do not compile here, and so are read with the source.
    return SkipDeviceBodies(JoinTargets(std::move(consumer), HandleGccPragmas(compiler)));
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    origins_.emplace(recipe_.job, recipe_.flags, compiler.getHeaderSearchOpts(),
                     compiler.getSourceManager());
    auto owned_log = std::make_unique<HeaderLog>(preprocessor, *origins_, parts_.source);
    HeaderLog& log = *owned_log;
    preprocessor.addPPCallbacks(std::move(owned_log));
    const auto note_token = [&log](const clang::Token& token) { log.NoteToken(token); };
    const bool is_gpu = recipe_.language == Language::kGpu;
    if (is_gpu && is_included() && recipe_.device_pass.empty()) {
      tokens_.Watch(preprocessor, *origins_, note_token);
    } else {
      preprocessor.setTokenWatcher(note_token);
    }
    if (is_gpu && is_included())
      BackendOf(recipe_.job).language.PoseAsVendorCompiler(preprocessor, *origins_);
    ASTFrontendAction::ExecuteAction();
    if (is_included()) log.NoteDeclarations(compiler.getSema());
    log.Finish(parts_);
    parts_.user_tokens = tokens_.Save();
  }

 private:
  bool is_included() const { return recipe_.kind == PreludeRecipe::Kind::kIncluded; }

  const PreludeRecipe& recipe_;
  PreludeParts<std::string>& parts_;
  std::optional<Origins> origins_;
  TokenLog tokens_;
};

// Clang restores __COUNTER__ from a precompiled header only if it also validates the header.
class CounterRestorer : public clang::DependencyCollector {
 public:
  void attachToPreprocessor(clang::Preprocessor& /*preprocessor*/) override {}
  void attachToASTReader(clang::ASTReader& reader) override {
    reader.addListener(std::make_unique<Listener>(reader.getPreprocessor()));
  }

 private:
  struct Listener : clang::ASTReaderListener {
    explicit Listener(clang::Preprocessor& preprocessor) : preprocessor(preprocessor) {}
    void ReadCounter(const clang::serialization::ModuleFile& /*file*/, uint32_t value) override {
      preprocessor.setCounterValue(std::max(value, preprocessor.getCounterValue()));
    }
    clang::Preprocessor& preprocessor;
  };
};

size_t DepthOf(const PreludeRecipe& recipe) {
  return recipe.parent == nullptr ? 0 : recipe.parent->Chain().size();
}

std::shared_ptr<clang::CompilerInvocation> InvocationFor(const PreludeRecipe& recipe,
                                                         const std::string& path,
                                                         cache::InputRecorder& recorder,
                                                         Report& report) {
  HostFlags flags = recipe.flags;
  // Its warnings would appear only in the log of whichever module happened to need it first.
  flags.code.emplace_back("-w");
  auto invocation = MakeInvocation(recipe.job, recipe.language, flags, path, recorder, report,
                                   recipe.device_pass);
  invocation->getDiagnosticOpts().ShowCarets = false;
  return invocation;
}

// Null if the headers did not compile.
std::shared_ptr<clang::PCHBuffer> WriteHeader(const PreludeRecipe& recipe,
                                              cache::InputRecorder& recorder, Report& report,
                                              PreludeParts<std::string>& parts) {
  const std::string path = PathOfPreludeSource(DepthOf(recipe));
  DiagnosticCollector collector(report);
  PrecompileAction action(recipe, parts);
  clang::CompilerInstance compiler(InvocationFor(recipe, path, recorder, report));
  compiler.getLangOpts().CompilingPCH = true;
  UsePrelude(compiler, recipe.job, recipe.parent.get(), recorder, {{path, parts.source}});
  compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
  compiler.getDiagnostics().setErrorLimit(1);
  compiler.ExecuteAction(action);
  collector.Flush();
  return action.output->IsComplete ? action.output : nullptr;
}

void AddSupportObject(const PreludeRecipe& recipe, cache::InputRecorder& recorder, Report& report,
                      PreludeParts<std::string>& parts) {
  Prelude unstored;
  unstored.precompiled = parts.precompiled;
  unstored.source = parts.source;
  unstored.parent = recipe.parent;
  const std::string path = kVirtualDirectory + "/support.cc";
  clang::CompilerInstance compiler(InvocationFor(recipe, path, recorder, report));
  UsePrelude(compiler, recipe.job, &unstored, recorder, {{path, kSupportMacro}});
  CompileSupportObject(compiler, report, parts);
}

}  // namespace

cache::Entry Precompile(const PreludeRecipe& recipe, const Macros& macros, Report& report) {
  cache::InputRecorder recorder(recipe.job.toolchain.environment);
  PreludeParts<std::string> parts;
  parts.source = recipe.Text(macros);
  std::shared_ptr<clang::PCHBuffer> written = WriteHeader(recipe, recorder, report, parts);
  parts.source += '\0';
  const Facts facts(parts.facts);
  parts.macros = recipe.MacrosThatMatter(macros, facts);
  if (written != nullptr) {
    // A large header's AST can take a gigabyte. Give that back before the header is copied.
    if (written->Data.size() > kLargeBytes) malloc_trim(0);
    parts.precompiled.assign(written->Data.data(), written->Data.size());
    written.reset();
    if (recipe.device_pass.empty() && facts.Has(Fact::kChanges, kSupportMacro))
      AddSupportObject(recipe, recorder, report, parts);
  }
  cache::Entry entry = ToEntry(std::move(parts));
  entry.manifest.inputs = recorder.Finish();
  return entry;
}

void UsePrelude(clang::CompilerInstance& compiler, const Job& job, const Prelude* prelude,
                cache::InputRecorder& recorder, std::map<std::string, std::string_view> in_memory) {
  std::map<std::string, std::string_view> precompiled;
  clang::PreprocessorOptions& options = compiler.getPreprocessorOpts();
  if (prelude != nullptr) {
    for (const auto [depth, link] : llvm::enumerate(prelude->Chain())) {
      options.ImplicitPCHInclude = PathOfPrelude(depth);
      precompiled[PathOfPrelude(depth)] = link->precompiled;
      in_memory[PathOfPreludeSource(depth)] = link->source.substr(0, link->source.size() - 1);
    }
  }
  // The cache has checked that they are up to date.
  options.DisablePCHOrModuleValidation = clang::DisableValidationForModuleKind::PCH;
  compiler.addDependencyCollector(std::make_shared<CounterRestorer>());
  // Clang opens some files that it has precompiled. The toolkit's and hotjit's own choices need no
  // mending.
  const Prelude* root = prelude == nullptr ? nullptr : prelude->Chain()[0];
  const Respell tighten = [root, prelude, toolkit = job.toolchain.gpu.include_directories](
                              const std::string& path, std::string& text) {
    if (root == nullptr || root->Has(Fact::kEnters, path)) return;
    const auto holds_it = [&](const std::string& folder) { return cache::IsUnder(path, folder); };
    if (llvm::none_of(toolkit, holds_it) || !prelude->ChainHas(Fact::kEnters, path))
      TightenSyntax(text);
  };
  compiler.setVirtualFileSystem(MakeFileSystem(recorder, in_memory, precompiled,
                                               compiler.getLangOpts().CUDA ? tighten : nullptr));
}

}  // namespace hotjit::compiler

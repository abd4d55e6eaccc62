#include "src/jit/compiler/parse/translation_unit.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Serialization/ASTReader.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/exports/exporter.h"
#include "src/jit/compiler/exports/tensor_writes.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/gcc/pragmas.h"
#include "src/jit/compiler/gcc/vector_checks.h"
#include "src/jit/compiler/headers/precompile.h"
#include "src/jit/compiler/headers/skipped_includes.h"
#include "src/jit/compiler/headers/support_object.h"
#include "src/jit/compiler/parse/backend_diagnostics.h"
#include "src/jit/request/debug_sources.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Clang writes registration code only if it is given a fat binary. See registration.h.
const std::string kPlaceholderPath = kVirtualDirectory + "/placeholder.fatbin";

// Clang stops after 20 errors, and one error can hide another, so repairs may take several rounds.
constexpr int kMostRepairs = 8;
// A call that is one step for g++ takes a hundred there.
constexpr unsigned kStepsWithConstantMath = 1 << 25;

clang::serialization::ModuleFile& FileOfPrelude(clang::CompilerInstance& compiler, size_t depth) {
  return *compiler.getASTReader()->getModuleManager().lookupByFileName(PathOfPrelude(depth));
}

}  // namespace

class TranslationUnit::Action : public clang::ASTFrontendAction {
 public:
  explicit Action(TranslationUnit& unit) : unit_(unit) {}

  const GccOptions* gcc_options = nullptr;

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    std::unique_ptr<clang::CodeGenerator> generator =
        clang::CreateLLVMCodeGen(compiler, file, *unit_.llvm_context_);
    unit_.generator_ = generator.get();
    std::unique_ptr<clang::ASTConsumer> consumer =
        LeaveOutSupport(std::move(generator), unit_.prelude());
    if (unit_.session_.job.request.is_native()) consumer = MarkTensorWrites(std::move(consumer));
    gcc_options = &HandleGccPragmas(compiler);
    return SkipDeviceBodies(JoinTargets(std::move(consumer), *gcc_options));
  }

 private:
  TranslationUnit& unit_;
};

TranslationUnit::TranslationUnit(Session& session, UnitSource source, Headers headers,
                                 ExportTable& exports)
    : session_(session), source_(std::move(source)), headers_(std::move(headers)) {
  const Report report_before = session.report;
  const ExportTable exports_before = exports;
  for (int repairs = 0;; ++repairs) {
    std::optional<UnitSource> repaired = Parse(exports);
    if (!repaired || repairs == kMostRepairs) return;
    DiscardParse();
    session.report = report_before;
    exports = exports_before;
    source_ = std::move(*repaired);
    source_.invocation = MakeInvocation(session.job, unit().language, source_.flags, source_.path,
                                        session.recorder, session.report);
    headers_ = GetHeaders(session, source_);
    session.generated_sources.at(index()).text = source_.GeneratedText();
  }
}

TranslationUnit::~TranslationUnit() { DiscardParse(); }

void TranslationUnit::DiscardParse() {
  if (action_ != nullptr) action_->EndSourceFile();
  action_.reset();
  origins_.reset();
  compiler_.reset();
  tokens_ = {};
}

std::optional<UnitSource> TranslationUnit::Parse(ExportTable& exports) {
  const Job& job = session_.job;
  text_ = source_.text + kEndOfGccPragmas + Exporter::Trailer(unit().language);
  compiler_ = std::make_unique<clang::CompilerInstance>(source_.invocation);
  llvm_context_.emplace().setDiscardValueNames(true);
  ReportBackendDiagnostics(*llvm_context_, *compiler_, session_.report);
  if (source_.is_gpu()) compiler_->getCodeGenOpts().CudaGpuBinaryFileName = kPlaceholderPath;
  if (WantsDebugSources(job.request, unit()))
    compiler_->getCodeGenOpts().DebugCompilationDir =
        FolderOfDebugSources(cache::Store(job.cache_directory), unit());
  if (source_.has_constant_math) {
    unsigned limit = compiler_->getLangOpts().ConstexprStepLimit;
    compiler_->getLangOpts().ConstexprStepLimit = std::max(limit, kStepsWithConstantMath);
  }
  std::map<std::string, std::string_view> in_memory = {{source_.path, text_},
                                                       {kPlaceholderPath, "?"}};
  in_memory.insert(source_.repaired_headers.begin(), source_.repaired_headers.end());
  UsePrelude(*compiler_, job, &prelude(), session_.recorder, std::move(in_memory));
  collector_.emplace(session_.report, source_.text.size());
  compiler_->createDiagnostics(&repairs_.emplace(*collector_, *compiler_, source_),
                               /*ShouldOwnClient=*/false);

  auto action = std::make_unique<Action>(*this);
  if (compiler_->createTarget() &&
      action->BeginSourceFile(*compiler_, compiler_->getFrontendOpts().Inputs[0])) {
    action_ = std::move(action);
    origins_.emplace(job, source_.flags, compiler_->getHeaderSearchOpts(),
                     compiler_->getSourceManager());
    Exporter exporter(job, unit(), *compiler_, *origins_, exports);
    SkipPrecompiledIncludes(compiler_->getPreprocessor(), headers_, *origins_);
    if (source_.is_gpu()) {
      RestorePrecompiledTokens();
      tokens_.Watch(compiler_->getPreprocessor(), *origins_);
      BackendOf(job).language.PoseAsVendorCompiler(compiler_->getPreprocessor(), *origins_);
    }
    clang::TargetOptions& target = compiler_->getTarget().getTargetOpts();
    if (source_.settles_targets_in_ir) PretendWidestVectors(target);
    llvm::consumeError(action_->Execute());
    if (source_.settles_targets_in_ir) StopPretending(target, generator_->GetModule());
    session_.generated_sources.at(index()).text += exporter.generated_text();
    if (!compiler_->getDiagnostics().hasErrorOccurred()) exporter.wrappers().ReadShapes();
    if (source_.is_gpu()) exported_instantiations_ = exporter.wrappers().WriteInstantiations();
  }
  collector_->Flush();
  if (!session_.report.has_errors() && (action_ == nullptr || generator_->GetModule() == nullptr)) {
    session_.report.AddError({{}, "Clang stopped without saying why"});
  }
  if (session_.report.has_errors()) return repairs_->Repaired();
  const std::vector<std::string>& lacking = action_->gcc_options->lacking_flags;
  if (llvm::all_of(lacking,
                   [&](const auto& flag) { return llvm::is_contained(source_.flags.code, flag); }))
    return std::nullopt;
  UnitSource stricter = source_;
  Append(stricter.flags.code, lacking);
  return stricter;
}

void TranslationUnit::RestorePrecompiledTokens() {
  for (const auto [depth, link] : llvm::enumerate(prelude().Chain())) {
    if (link->user_tokens.empty()) continue;
    const auto probe = clang::SourceLocation::getFromRawEncoding(2);
    const clang::SourceLocation moved =
        compiler_->getASTReader()->TranslateSourceLocation(FileOfPrelude(*compiler_, depth), probe);
    tokens_.Restore(link->user_tokens,
                    static_cast<int32_t>(moved.getRawEncoding() - probe.getRawEncoding()));
  }
}

std::vector<const clang::Decl*> TranslationUnit::UserDeclarations() const {
  std::vector<const clang::Decl*> declarations;
  const auto add = [&](const clang::Decl* declaration) {
    if (origins_->IsUser(declaration->getLocation())) declarations.push_back(declaration);
  };
  for (const auto [depth, link] : llvm::enumerate(prelude().Chain())) {
    if (link->user_tokens.empty()) continue;
    for (const clang::Decl* declaration :
         compiler_->getASTReader()->getModuleFileLevelDecls(FileOfPrelude(*compiler_, depth))) {
      if (declaration->getLexicalDeclContext()->isTranslationUnit()) add(declaration);
    }
  }
  for (const clang::Decl* declaration :
       compiler_->getASTContext().getTranslationUnitDecl()->noload_decls()) {
    if (!declaration->isFromASTFile()) add(declaration);
  }
  return declarations;
}

std::string TranslationUnit::EmitObject(llvm::Module& module,
                                        clang::CodeGenOptions& options) const {
  llvm::SmallString<0> object;
  clang::emitBackendOutput(*compiler_, options, compiler_->getTarget().getDataLayoutString(),
                           &module, clang::Backend_EmitObj, compiler_->getVirtualFileSystemPtr(),
                           std::make_unique<llvm::raw_svector_ostream>(object));
  collector_->Flush();
  session_.report.StopOnErrors();
  return object.str().str();
}

const clang::ValueDecl* TranslationUnit::DeclarationOf(llvm::StringRef symbol) const {
  return llvm::dyn_cast_or_null<clang::ValueDecl>(generator_->GetDeclForMangledName(symbol));
}

}  // namespace hotjit::compiler

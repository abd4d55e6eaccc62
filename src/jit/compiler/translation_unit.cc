#include "src/jit/compiler/translation_unit.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

#include "src/jit/compiler/driver.h"
#include "src/jit/compiler/file_system.h"
#include "src/jit/compiler/file_watch.h"
#include "src/jit/compiler/gpu/backend.h"
#include "src/jit/compiler/gpu/cuda/loose_syntax.h"
#include "src/jit/compiler/gpu/device_bodies.h"
#include "src/jit/compiler/openmp_schedules.h"
#include "src/jit/compiler/precompile.h"
#include "src/jit/compiler/spelling.h"
#include "src/jit/compiler/support_object.h"
#include "src/jit/compiler/tensor_writes.h"

namespace hotjit::compiler {
namespace {

// Given device code, Clang writes the code that registers it. The real thing is patched in later.
const std::string kPlaceholderPath = kVirtualDirectory + "/placeholder.fatbin";

std::string JoinParts(const Unit& unit) {
  std::string text;
  for (const NamedText& part : unit.parts) {
    // A blank line keeps a final backslash from swallowing what follows.
    if (!text.empty()) text += "\n\n";
    if (unit.path.empty()) text += "#line 1 " + Quote(part.name) + "\n";
    text += part.text;
  }
  if (unit.language == Language::kGpu) TightenSyntax(text);
  return text;
}

std::string PathFor(const Unit& unit) {
  if (!unit.path.empty()) return unit.path;
  if (unit.is_ours()) return kVirtualDirectory + "/streams.c";
  return kVirtualDirectory +
         (unit.language == Language::kGpu ? "/cuda_sources.cu" : "/cpp_sources.cc");
}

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

// Inlining the user's function into its wrapper would compile it twice, and hide it from profilers.
void KeepCalleesOutOfWrappers(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.getName().starts_with(kWrapperPrefix)) continue;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
      if (callee != nullptr && callee->isStrongDefinitionForLinker() &&
          !callee->hasLocalLinkage()) {
        call->setIsNoInline();
      }
    }
  }
}

}  // namespace

class TranslationUnit::Action : public clang::ASTFrontendAction {
 public:
  explicit Action(TranslationUnit& unit) : unit_(unit) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    std::unique_ptr<clang::CodeGenerator> generator =
        clang::CreateLLVMCodeGen(compiler, file, unit_.llvm_context_);
    unit_.generator_ = generator.get();
    std::unique_ptr<clang::ASTConsumer> consumer =
        LeaveOutSupport(std::move(generator), *unit_.prelude_);
    if (unit_.session_.job.request.is_native()) consumer = MarkTensorWrites(std::move(consumer));
    return SkipDeviceBodies(std::move(consumer));
  }

 private:
  TranslationUnit& unit_;
};

TranslationUnit::TranslationUnit(Session& session, const Unit& unit)
    : session_(session),
      unit_(unit),
      flags_(unit.is_ours() ? HostFlags() : FlagsFor(session.job, unit.language)),
      path_(PathFor(unit)),
      text_(JoinParts(unit)),
      user_text_size_(text_.size()),
      collector_(session.report, user_text_size_) {
  text_ += Exporter::Trailer(unit.language);
  // Without a handler, LLVM ends the process at an error in inline assembly.
  llvm_context_.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* info, void* self) {
        static_cast<TranslationUnit*>(self)->ReportBackendProblem(*info);
      },
      this, /*RespectFilters=*/true);
}

TranslationUnit::~TranslationUnit() {
  if (action_ != nullptr) action_->EndSourceFile();
}

void TranslationUnit::Configure() {
  compiler_ = std::make_unique<clang::CompilerInstance>(MakeInvocation(
      session_.job, unit_.language, flags_, path_, session_.recorder, session_.report));
}

void TranslationUnit::Parse() {
  Report& report = session_.report;
  prelude_ = GetPrelude(session_.job, unit_, flags_, session_.recorder, report);
  if (unit_.language == Language::kGpu) {
    compiler_->getCodeGenOpts().CudaGpuBinaryFileName = kPlaceholderPath;
  }
  UsePrelude(*compiler_, *prelude_, session_.recorder, {{path_, text_}, {kPlaceholderPath, "?"}});
  compiler_->createDiagnostics(&collector_, /*ShouldOwnClient=*/false);
  llvm_context_.setDiscardValueNames(true);

  auto action = std::make_unique<Action>(*this);
  if (compiler_->createTarget() &&
      action->BeginSourceFile(*compiler_, compiler_->getFrontendOpts().Inputs[0])) {
    action_ = std::move(action);
    origins_.emplace(session_.job, flags_, compiler_->getHeaderSearchOpts(),
                     compiler_->getSourceManager());
    exporter_.emplace(session_.job.request, *compiler_, *origins_, session_.exports);
    if (unit_.language == Language::kGpu) {
      tokens_.Watch(compiler_->getPreprocessor(), *origins_);
      GpuBackend::Of(session_.job).PoseAsVendorCompiler(compiler_->getPreprocessor(), *origins_);
    }
    llvm::consumeError(action_->Execute());
  }
  collector_.Flush();
  report.StopOnErrors();
  if (action_ == nullptr || generator_->GetModule() == nullptr) {
    report.Fail({{}, "Clang stopped without saying why"});
  }
}

void TranslationUnit::ReportBackendProblem(const llvm::DiagnosticInfo& info) {
  if (info.getSeverity() != llvm::DS_Error && info.getSeverity() != llvm::DS_Warning) return;
  Problem problem;
  uint64_t cookie = 0;
  if (const auto* assembler = llvm::dyn_cast<llvm::DiagnosticInfoSrcMgr>(&info)) {
    problem.text = assembler->getSMDiag().getMessage();
    cookie = assembler->getLocCookie();
  } else if (const auto* assembly = llvm::dyn_cast<llvm::DiagnosticInfoInlineAsm>(&info)) {
    problem.text = assembly->getMsgStr().str();
    cookie = assembly->getLocCookie();
  } else {
    llvm::raw_string_ostream out(problem.text);
    llvm::DiagnosticPrinterRawOStream printer(out);
    info.print(printer);
  }
  problem.place = PlaceOf(clang::SourceLocation::getFromRawEncoding(static_cast<uint32_t>(cookie)),
                          compiler_->getSourceManager());
  if (info.getSeverity() == llvm::DS_Error) {
    session_.report.AddError(problem);
  } else {
    session_.report.AddWarning(problem);
  }
}

std::string TranslationUnit::Emit(llvm::Module& module, clang::CodeGenOptions& options) {
  llvm::SmallString<0> object;
  clang::emitBackendOutput(*compiler_, options, compiler_->getTarget().getDataLayoutString(),
                           &module, clang::Backend_EmitObj, compiler_->getVirtualFileSystemPtr(),
                           std::make_unique<llvm::raw_svector_ostream>(object));
  collector_.Flush();
  session_.report.StopOnErrors();
  return object.str().str();
}

std::string TranslationUnit::EmitObject() {
  KeepCalleesOutOfWrappers(module());
  AvoidBalancedChunks(module());
  // Headers define much that a source never uses, and the optimiser would drop it only at the end.
  llvm::ModuleAnalysisManager analyses;
  llvm::GlobalDCEPass().run(module(), analyses);
  FileWatch watch;  // inline assembly can read files
  std::string object = Emit(module(), compiler_->getCodeGenOpts());
  watch.FinishInto(session_.recorder);
  return object;
}

std::string TranslationUnit::EmitDataObject(llvm::Module& module) {
  clang::CodeGenOptions options = compiler_->getCodeGenOpts();
  options.OptimizationLevel = 0;
  options.DisableLLVMPasses = true;
  return Emit(module, options);
}

const clang::ValueDecl* TranslationUnit::DeclarationOf(llvm::StringRef symbol) const {
  return llvm::dyn_cast_or_null<clang::ValueDecl>(generator_->GetDeclForMangledName(symbol));
}

std::optional<Place> TranslationUnit::FindUseOf(llvm::StringRef symbol) const {
  const clang::ValueDecl* wanted = DeclarationOf(symbol);
  if (wanted == nullptr) return std::nullopt;
  UseFinder finder(*wanted, *origins_);
  for (const clang::Decl* declaration :
       compiler_->getASTContext().getTranslationUnitDecl()->noload_decls()) {
    if (origins_->IsUser(declaration->getLocation()) && !finder.TraverseDecl(declaration)) break;
  }
  return PlaceOf(finder.found.isValid() ? finder.found : wanted->getLocation(),
                 compiler_->getSourceManager());
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/support_object.h"

#include <clang/AST/GlobalDecl.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstrTypes.h>

#include "src/jit/compiler/clang_diagnostics.h"
#include "src/jit/compiler/driver.h"
#include "src/jit/compiler/gpu/device_bodies.h"
#include "src/jit/compiler/precompile.h"

namespace hotjit::compiler {
namespace {

// Before optimisation. Smaller functions stay with each module, where they can be inlined.
constexpr unsigned kFewestInstructions = 48;

bool IsWorthSharing(const llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  // One declaration stands for several of these, and they could only be left out together.
  llvm::ItaniumPartialDemangler demangler;
  const std::string mangled = name.str();
  if (!demangler.partialDemangle(mangled.c_str()) && demangler.isCtorOrDtor()) return false;
  const bool is_glue =
      name.contains("pybind11") || name.contains("3tvm3ffi") || name.contains("3c106detail");
  return function.hasLinkOnceODRLinkage() && is_glue &&
         !function.hasFnAttribute(llvm::Attribute::AlwaysInline) &&
         (function.getInstructionCount() >= kFewestInstructions ||
          function.hasFnAttribute(llvm::Attribute::NoInline));
}

// Gives the placeholders that are in use the type that they are called with.
void ReplacePlaceholders(const Prelude& prelude, llvm::Module& module) {
  for (const std::string& name : prelude.support_symbols) {
    llvm::Function* placeholder = module.getFunction(name);
    if (placeholder == nullptr || !placeholder->isDeclaration()) continue;
    llvm::FunctionType* type = placeholder->getFunctionType();
    for (const llvm::User* user : placeholder->users()) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
      if (call != nullptr && call->getCalledOperand() == placeholder)
        type = call->getFunctionType();
    }
    if (!placeholder->use_empty()) {
      llvm::Function* declaration =
          llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "", module);
      declaration->takeName(placeholder);
      placeholder->replaceAllUsesWith(declaration);
    }
    placeholder->eraseFromParent();
  }
}

// Clang emits an inline function if it is handed one whose name the module has, or when it adds
// that name. So the names are there from the start, and the functions are kept from it.
class SupportFilter : public clang::MultiplexConsumer {
 public:
  SupportFilter(std::unique_ptr<clang::ASTConsumer> owner, clang::CodeGenerator& generator,
                const Prelude& prelude)
      : MultiplexConsumer(std::move(owner)), generator_(generator), prelude_(prelude) {}

  void Initialize(clang::ASTContext& context) override {
    MultiplexConsumer::Initialize(context);
    llvm::Module& module = *generator_.GetModule();
    for (const std::string& name : prelude_.support_symbols) {
      module.getOrInsertFunction(name, llvm::Type::getVoidTy(module.getContext()));
    }
  }

  void HandleInterestingDecl(clang::DeclGroupRef group) override {
    if (!IsSupport(group)) MultiplexConsumer::HandleInterestingDecl(group);
  }
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    return IsSupport(group) || MultiplexConsumer::HandleTopLevelDecl(group);
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    MultiplexConsumer::HandleTranslationUnit(context);
    if (generator_.GetModule() != nullptr) ReplacePlaceholders(prelude_, *generator_.GetModule());
  }

 private:
  bool IsSupport(clang::DeclGroupRef group) {
    if (prelude_.support_symbols.empty() || !group.isSingleDecl()) return false;
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(group.getSingleDecl());
    return function != nullptr && function->isFromASTFile() && !function->isTemplated() &&
           function->doesThisDeclarationHaveABody() && !IsDeviceOnly(*function) &&
           !llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl,
                      clang::CXXDeductionGuideDecl>(function) &&
           std::ranges::binary_search(prelude_.support_symbols,
                                      generator_.GetMangledName(function).str());
  }

  clang::CodeGenerator& generator_;
  const Prelude& prelude_;
};

}  // namespace

void CompileSupportObject(const Job& job, Language language, const HostFlags& flags,
                          cache::InputRecorder& recorder, Report& report, Prelude& prelude) {
  const std::string path = kVirtualDirectory + "/support.cc";
  DiagnosticCollector collector(report);
  clang::CompilerInstance compiler(MakeInvocation(job, language, flags, path, report));
  clang::CodeGenOptions& options = compiler.getCodeGenOpts();
  options.DisableLLVMPasses = true;
  options.FunctionSections = true;
  options.DataSections = true;
  compiler.getFrontendOpts().SkipFunctionBodies = false;
  compiler.getDiagnosticOpts().ShowCarets = false;
  UsePrelude(compiler, prelude, recorder, {{path, kSupportMacro}});
  compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
  llvm::LLVMContext context;
  clang::EmitLLVMOnlyAction action(&context);
  compiler.ExecuteAction(action);
  collector.Flush();
  report.StopOnErrors();

  const std::unique_ptr<llvm::Module> module = action.takeModule();
  for (llvm::Function& function : *module) {
    if (IsWorthSharing(function)) {
      function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
      function.setVisibility(llvm::GlobalValue::HiddenVisibility);
      prelude.support_symbols.push_back(function.getName().str());
    } else if (!function.isDeclaration() && function.hasExternalLinkage()) {
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }
  std::ranges::sort(prelude.support_symbols);
  options.DisableLLVMPasses = false;
  llvm::SmallString<0> object;
  clang::emitBackendOutput(compiler, options, compiler.getTarget().getDataLayoutString(),
                           module.get(), clang::Backend_EmitObj, compiler.getVirtualFileSystemPtr(),
                           std::make_unique<llvm::raw_svector_ostream>(object));
  prelude.support_object = object.str();
}

std::unique_ptr<clang::ASTConsumer> LeaveOutSupport(std::unique_ptr<clang::CodeGenerator> generator,
                                                    const Prelude& prelude) {
  clang::CodeGenerator& inner = *generator;
  return std::make_unique<SupportFilter>(std::move(generator), inner, prelude);
}

}  // namespace hotjit::compiler

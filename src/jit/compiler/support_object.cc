#include "src/jit/compiler/support_object.h"

#include <clang/AST/GlobalDecl.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

#include <set>

#include "src/jit/compiler/clang_diagnostics.h"
#include "src/jit/compiler/driver.h"
#include "src/jit/compiler/gpu/device_bodies.h"
#include "src/jit/compiler/precompile.h"

namespace hotjit::compiler {
namespace {

// Before optimisation. Smaller functions stay with each module, where they can be inlined.
constexpr unsigned kFewestInstructions = 48;

// Parts of mangled names. Accessors, which a user's loop may call, are in neither list.
constexpr const char* kErrorScopes[] = {"3tvm3ffi5Error", "3tvm3ffi8ErrorObj", "ErrorObjFromStd",
                                        "ErrorBuilder", "TypeIndexToTypeKey"};
// Before C++20, libstdc++ itself has std::string's members out of line.
constexpr const char* kGlueScopes[] = {"pybind11",         "_ZN5torch",
                                       "3c106detail",      "3tvm3ffi6detail",
                                       "3tvm3ffi7details", "_ZNSt7__cxx1112basic_string",
                                       "_ZStplIc"};

bool IsWorthSharing(const llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  // Clang makes its own helpers, whose names are not mangled, whether or not they are declared.
  if (!function.hasLinkOnceODRLinkage() || !name.starts_with("_Z")) return false;
  const auto is_in = [&](const char* scope) { return name.contains(scope); };
  if (function.hasFnAttribute(llvm::Attribute::Cold) || function.doesNotReturn() ||
      llvm::any_of(kErrorScopes, is_in)) {
    return true;
  }
  return llvm::any_of(kGlueScopes, is_in) &&
         (function.getInstructionCount() >= kFewestInstructions ||
          function.hasFnAttribute(llvm::Attribute::NoInline));
}

// A constructor or destructor for whole objects calls one whose name has a 2 for its 1.
const llvm::Function* BaseVariantOf(const llvm::Function& function) {
  if (!function.hasLinkOnceODRLinkage()) return nullptr;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
    if (callee == nullptr) continue;
    const auto [own, other] = std::ranges::mismatch(function.getName(), callee->getName());
    if (function.getName().size() == callee->getName().size() && callee != &function &&
        *own == '1' && *other == '2') {
      return callee;
    }
  }
  return nullptr;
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
    if (function == nullptr || !function->isFromASTFile() || function->isTemplated() ||
        !function->doesThisDeclarationHaveABody() || IsDeviceOnly(*function) ||
        llvm::isa<clang::CXXDeductionGuideDecl>(function)) {
      return false;
    }
    // One of these stands for several functions. Clang still finds those that the object lacks, as
    // long as they are defined in their class.
    const bool is_in_class = function->getLexicalDeclContext()->isRecord();
    if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(function)) {
      return is_in_class && Has({constructor, clang::Ctor_Complete});
    }
    if (const auto* destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(function)) {
      return is_in_class && Has({destructor, clang::Dtor_Complete});
    }
    return Has(function);
  }

  bool Has(clang::GlobalDecl function) {
    return std::ranges::binary_search(prelude_.support_symbols,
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
  clang::CompilerInstance compiler(MakeInvocation(job, language, flags, path, recorder, report));
  clang::CodeGenOptions& options = compiler.getCodeGenOpts();
  options.DisableLLVMPasses = true;
  options.CXXCtorDtorAliases = false;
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
  std::set<const llvm::Function*> shared;
  for (const llvm::Function& function : *module) {
    if (IsWorthSharing(function)) shared.insert(&function);
  }
  for (llvm::Function& function : *module) {
    if (shared.contains(&function) || shared.contains(BaseVariantOf(function))) {
      function.removeFnAttr(llvm::Attribute::AlwaysInline);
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

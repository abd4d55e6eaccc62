// To nvcc, an execution space says only where a function is compiled. To Clang it is part of the
// function's identity, and takes part in overloading. No flag changes that, so the linker sends
// Sema's own calls of the functions below here first: see --wrap in CMakeLists.txt. The toolkit's
// and Clang's headers are written for Clang's rules, and keep them.
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

// Declares Name##AsClang, which is Clang's function, and Name##AsNvcc, which Sema gets instead.
#define HOTJIT_WRAP(Name, symbol, Result, ...)                 \
  Result Name##AsClang(__VA_ARGS__) __asm__("__real_" symbol); \
  Result Name##AsNvcc(__VA_ARGS__) __asm__("__wrap_" symbol)

namespace hotjit::compiler {

using clang::CUDADeviceAttr;
using clang::CUDAFunctionTarget;
using clang::CUDAHostAttr;
using clang::FunctionDecl;
using clang::SemaCUDA;

HOTJIT_WRAP(Declare,
            "_ZN5clang8SemaCUDA23maybeAddHostDeviceAttrsEPNS_12FunctionDeclERKNS_12LookupResultE",
            void, SemaCUDA&, FunctionDecl*, const clang::LookupResult&);
HOTJIT_WRAP(
    Specialize,
    "_ZN5clang8SemaCUDA18inheritTargetAttrsEPNS_12FunctionDeclERKNS_20FunctionTemplateDeclE", void,
    SemaCUDA&, FunctionDecl*, const clang::FunctionTemplateDecl&);
HOTJIT_WRAP(SpaceOfFunction, "_ZN5clang8SemaCUDA14IdentifyTargetEPKNS_12FunctionDeclEb",
            CUDAFunctionTarget, SemaCUDA&, const FunctionDecl*, bool);
HOTJIT_WRAP(SpaceOfAttributes, "_ZN5clang8SemaCUDA14IdentifyTargetERKNS_20ParsedAttributesViewE",
            CUDAFunctionTarget, SemaCUDA&, const clang::ParsedAttributesView&);
HOTJIT_WRAP(Prefer, "_ZN5clang8SemaCUDA18IdentifyPreferenceEPKNS_12FunctionDeclES3_",
            SemaCUDA::CUDAFunctionPreference, SemaCUDA&, const FunctionDecl*, const FunctionDecl*);
HOTJIT_WRAP(CheckCall, "_ZN5clang8SemaCUDA9CheckCallENS_14SourceLocationEPNS_12FunctionDeclE", bool,
            SemaCUDA&, clang::SourceLocation, FunctionDecl*);
HOTJIT_WRAP(AddAttributes,
            "_ZN5clang4Sema21ProcessDeclAttributesEPNS_5ScopeEPNS_4DeclERKNS_10DeclaratorE", void,
            clang::Sema&, clang::Scope*, clang::Decl*, const clang::Declarator&);

namespace {

bool IsCuda(const clang::LangOptions& language) { return language.CUDA && !language.HIP; }

bool FollowsNvcc(const clang::Decl& declaration) {
  const clang::ASTContext& context = declaration.getASTContext();
  return IsCuda(context.getLangOpts()) && declaration.getLocation().isValid() &&
         !declaration.hasAttr<clang::CUDAGlobalAttr>() &&
         !context.getSourceManager().isInSystemHeader(declaration.getLocation());
}

bool IsMarked(const FunctionDecl& function) {
  return function.hasAttr<CUDAHostAttr>() || function.hasAttr<CUDADeviceAttr>();
}

template <class Attribute>
void CopyMark(const FunctionDecl& from, FunctionDecl& to) {
  if (from.hasAttr<Attribute>() && !to.hasAttr<Attribute>())
    to.addAttr(from.getAttr<Attribute>()->clone(to.getASTContext()));
}

void CopyMarks(const FunctionDecl& from, FunctionDecl& to) {
  CopyMark<CUDAHostAttr>(from, to);
  CopyMark<CUDADeviceAttr>(from, to);
}

// Sources for Clang may define a function once for each side. nvcc refuses those.
bool AreTwins(const FunctionDecl& earlier, const FunctionDecl& later) {
  const auto is_for_both = [](const FunctionDecl& function) {
    return function.hasAttr<CUDAHostAttr>() && function.hasAttr<CUDADeviceAttr>();
  };
  return earlier.isDefined() && !is_for_both(earlier) && !is_for_both(later) &&
         earlier.hasAttr<CUDADeviceAttr>() != later.hasAttr<CUDADeviceAttr>() &&
         later.getFriendObjectKind() == clang::Decl::FOK_None;
}

}  // namespace

// A function runs wherever any of its declarations says.
void DeclareAsNvcc(SemaCUDA& sema, FunctionDecl* function, const clang::LookupResult& previous) {
  if (!FollowsNvcc(*function)) return DeclareAsClang(sema, function, previous);
  bool has_twin = false;
  for (clang::NamedDecl* found : previous) {
    FunctionDecl* earlier = found->getAsFunction();
    if (earlier == nullptr || !FollowsNvcc(*earlier) ||
        sema.SemaRef.IsOverload(function, earlier, false, /*ConsiderCudaAttrs=*/false))
      continue;
    if (AreTwins(*earlier, *function)) {
      has_twin = true;
      continue;
    }
    CopyMarks(*earlier, *function);
    for (FunctionDecl* declaration : earlier->redecls()) CopyMarks(*function, *declaration);
  }
  // With --expt-relaxed-constexpr, either side may call a constexpr function.
  if (function->isConstexpr() && IsMarked(*function) && !has_twin) {
    clang::ASTContext& context = sema.getASTContext();
    for (FunctionDecl* one : function->redecls()) {
      if (!one->hasAttr<CUDAHostAttr>()) one->addAttr(CUDAHostAttr::CreateImplicit(context));
      if (!one->hasAttr<CUDADeviceAttr>()) one->addAttr(CUDADeviceAttr::CreateImplicit(context));
    }
  }
  DeclareAsClang(sema, function, previous);
}

// A specialisation that is marked has its own space, and not its template's.
void SpecializeAsNvcc(SemaCUDA& sema, FunctionDecl* function,
                      const clang::FunctionTemplateDecl& generic) {
  if (!FollowsNvcc(*function) || !IsMarked(*function) ||
      generic.getTemplatedDecl()->hasAttr<clang::CUDAGlobalAttr>())
    return SpecializeAsClang(sema, function, generic);
  // Clang has just made a declaration from the template, which this one must match.
  void* position = nullptr;
  FunctionDecl* implicit = const_cast<clang::FunctionTemplateDecl&>(generic).findSpecialization(
      function->getTemplateSpecializationArgs()->asArray(), position);
  if (implicit == nullptr || implicit == function) return;
  implicit->dropAttrs<CUDAHostAttr, CUDADeviceAttr>();
  CopyMarks(*function, *implicit);
}

// Sema asks these two so only to match a specialisation or an explicit instantiation with its
// template, which for nvcc does not depend on the space.
CUDAFunctionTarget SpaceOfFunctionAsNvcc(SemaCUDA& sema, const FunctionDecl* function,
                                         bool ignores_implicit) {
  if (ignores_implicit && IsCuda(sema.getLangOpts())) return CUDAFunctionTarget::Host;
  return SpaceOfFunctionAsClang(sema, function, ignores_implicit);
}

CUDAFunctionTarget SpaceOfAttributesAsNvcc(SemaCUDA& sema,
                                           const clang::ParsedAttributesView& attributes) {
  return IsCuda(sema.getLangOpts()) ? CUDAFunctionTarget::Host
                                    : SpaceOfAttributesAsClang(sema, attributes);
}

// Overloads are chosen as in C++. Whether the call is allowed is checked afterwards, and not at all
// in an unevaluated operand.
SemaCUDA::CUDAFunctionPreference PreferAsNvcc(SemaCUDA& sema, const FunctionDecl* caller,
                                              const FunctionDecl* callee) {
  const SemaCUDA::CUDAFunctionPreference preference = PreferAsClang(sema, caller, callee);
  if (preference > SemaCUDA::CFP_WrongSide || !IsCuda(sema.getLangOpts()) ||
      callee->hasAttr<clang::CUDAGlobalAttr>() || callee->hasAttr<clang::CUDAInvalidTargetAttr>())
    return preference;
  return FollowsNvcc(*callee) ? SemaCUDA::CFP_HostDevice : SemaCUDA::CFP_WrongSide;
}

bool CheckCallAsNvcc(SemaCUDA& sema, clang::SourceLocation location, FunctionDecl* callee) {
  const FunctionDecl* caller = sema.SemaRef.getCurFunctionDecl(/*AllowLambda=*/true);
  if (caller == nullptr || !IsCuda(sema.getLangOpts()) ||
      SpaceOfFunctionAsClang(sema, callee, false) != CUDAFunctionTarget::Host)
    return CheckCallAsClang(sema, location, callee);
  const CUDAFunctionTarget space = SpaceOfFunctionAsClang(sema, caller, false);
  // Clang compiles such a function for the device even if only the host runs it. If a kernel does,
  // the assembler will miss the callee.
  if (space == CUDAFunctionTarget::HostDevice && FollowsNvcc(*caller) &&
      sema.getASTContext().GetGVALinkageForFunction(caller) == clang::GVA_StrongExternal)
    return true;
  // As in std::array::at. The assembler will miss it too, unless the optimiser has removed the
  // call.
  if (space == CUDAFunctionTarget::HostDevice && callee->isInStdNamespace() && callee->isNoReturn())
    return true;
  // A host pass never reports what device code calls. The second opinion, which is one, must.
  const auto& evaluation = sema.SemaRef.currentEvaluationContext();
  if (!sema.getLangOpts().CUDAIsDevice && !evaluation.isUnevaluated() &&
      !evaluation.isConstantEvaluated() && !caller->isDependentContext() &&
      (space == CUDAFunctionTarget::Device || space == CUDAFunctionTarget::Global) &&
      sema.SemaRef.getPreprocessor().isMacroDefined("__CUDA_ARCH__")) {
    sema.getDiagnostics().Report(location, clang::diag::err_ref_bad_target)
        << llvm::to_underlying(CUDAFunctionTarget::Host) << 0 << callee
        << llvm::to_underlying(space);
    return true;
  }
  return CheckCallAsClang(sema, location, callee);
}

void AddAttributesAsNvcc(clang::Sema& sema, clang::Scope* scope, clang::Decl* declaration,
                         const clang::Declarator& declarator) {
  // Clang allows `extern __shared__` on anything but an unsized array only in relocatable code.
  auto& language = const_cast<clang::LangOptions&>(sema.getLangOpts());
  const bool was_relocatable = language.GPURelocatableDeviceCode;
  if (IsCuda(language) && llvm::isa<clang::VarDecl>(declaration))
    language.GPURelocatableDeviceCode = true;
  AddAttributesAsClang(sema, scope, declaration, declarator);
  language.GPURelocatableDeviceCode = was_relocatable;
  // The host cannot reach a shared variable, and must not register it.
  if (IsCuda(language) && declaration->hasAttr<clang::CUDASharedAttr>())
    declaration->dropAttr<CUDADeviceAttr>();
  // nvcc ignores the marks of a member that is defaulted in its class.
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(declaration);
  if (method != nullptr && FollowsNvcc(*method) && !method->isVirtual() && !method->isOutOfLine() &&
      declarator.getFunctionDefinitionKind() == clang::FunctionDefinitionKind::Defaulted)
    declaration->dropAttrs<CUDAHostAttr, CUDADeviceAttr>();
}

}  // namespace hotjit::compiler

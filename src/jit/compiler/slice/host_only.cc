#include "src/jit/compiler/slice/host_only.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprConcepts.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/SaveAndRestore.h>

#include "src/jit/compiler/frontend/device_bodies.h"

namespace hotjit::compiler {
namespace {

// Its traversals return false at the first name of something host-only.
class Scan : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit Scan(HostOnly& host_only) : host_only_(host_only) {}

  bool VisitDeclRefExpr(const clang::DeclRefExpr* use) override {
    // A kernel's address is a host value.
    return !IsKernel(*use->getDecl()) && Allows(use->getFoundDecl());
  }
  bool VisitMemberExpr(const clang::MemberExpr* use) override {
    return Allows(use->getMemberDecl());
  }
  bool VisitOverloadExpr(const clang::OverloadExpr* use) override {
    // A template's `a == b` lists every operator in sight, and most often means none of them.
    const bool is_operator = use->getName().getCXXOverloadedOperator() != clang::OO_None;
    return use->getNumDecls() == 0 || (is_operator && host_only_.IsDecidingDeviceCode()) ||
           llvm::any_of(use->decls(),
                        [&](const clang::NamedDecl* candidate) { return Allows(candidate); });
  }
  bool VisitConceptReference(const clang::ConceptReference* use) override {
    return Allows(use->getNamedConcept());
  }
  // See dialect.h.
  bool TraverseCXXThrowExpr(const clang::CXXThrowExpr* /*throw*/) override {
    return host_only_.IsDecidingDeviceCode();
  }
  bool VisitTagType(const clang::TagType* type) override { return Allows(type->getDecl()); }
  bool VisitTypedefType(const clang::TypedefType* type) override { return Allows(type->getDecl()); }
  bool VisitUsingType(const clang::UsingType* type) override { return Allows(type->getDecl()); }
  bool TraverseTemplateName(clang::TemplateName name) override {
    return Allows(name.getAsTemplateDecl()) &&
           DynamicRecursiveASTVisitorBase::TraverseTemplateName(name);
  }

  bool Allows(const clang::TypeSourceInfo* type) {
    return type == nullptr || TraverseTypeLoc(type->getTypeLoc());
  }
  bool Allows(const clang::TemplateParameterList* parameters) {
    return parameters == nullptr ||
           (llvm::all_of(*parameters,
                         [&](const clang::Decl* parameter) { return TraverseDecl(parameter); }) &&
            TraverseStmt(parameters->getRequiresClause()));
  }
  bool Allows(const clang::Decl* declaration) { return host_only_.MayUse(declaration); }

 private:
  HostOnly& host_only_;
};

// What the user wrote, for something that Clang made from a template.
const clang::Decl* PatternOf(const clang::Decl* declaration) {
  const clang::Decl* pattern = nullptr;
  if (const auto* shadow = llvm::dyn_cast<clang::UsingShadowDecl>(declaration)) {
    pattern = shadow->getTargetDecl();
  } else if (const auto* generic = llvm::dyn_cast<clang::TemplateDecl>(declaration)) {
    pattern = generic->getTemplatedDecl();
  } else if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
    if (function->getTemplateSpecializationKind() != clang::TSK_ExplicitSpecialization)
      pattern = function->getTemplateInstantiationPattern(/*ForDefinition=*/false);
  } else if (const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(declaration)) {
    pattern = record->getTemplateInstantiationPattern();
  } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration)) {
    pattern = variable->getTemplateInstantiationPattern();
  }
  return pattern == nullptr || pattern == declaration ? declaration : PatternOf(pattern);
}

}  // namespace

bool HostOnly::Is(const clang::Decl* declaration) {
  if (declaration == nullptr) return false;
  // Such a library imports a name from std on the host, and from a library for devices in a slice.
  if (llvm::isa<clang::UsingShadowDecl>(declaration) &&
      SelfSlicingLibraryOf(*declaration) != nullptr)
    return false;
  declaration = PatternOf(declaration);
  // While a declaration is being decided, references back to it count as harmless.
  const auto [known, is_new] = decided_.try_emplace(declaration, false);
  if (!is_new) return known->second;
  const llvm::SaveAndRestore deciding(deciding_, declaration);
  const bool is_host_only = Decide(*declaration);
  return decided_[declaration] = is_host_only;
}

bool HostOnly::IsDecidingDeviceCode() const {
  return deciding_ != nullptr && device_names_.Reaches(*deciding_);
}

bool HostOnly::MayUse(const clang::Decl* declaration) {
  if (declaration == nullptr) return true;
  if (Is(declaration)) {
    // Such as a member's initialiser, which the device need never run.
    return IsDecidingDeviceCode() && llvm::isa<clang::TypeDecl>(deciding_) &&
           IsNamedByDeviceCode(PatternOf(declaration));
  }
  if (IsDecidingDeviceCode()) {
    provisions_.NoteUse(*PatternOf(declaration));
    return true;
  }
  return !provisions_.IsCostly(*PatternOf(declaration));
}

bool HostOnly::IsNamedByDeviceCode(const clang::Decl* declaration) {
  const clang::FunctionDecl* function = Unwrap(declaration)->getAsFunction();
  if (function == nullptr || !device_names_.RunsOnHostAlone(*function)) return false;
  const auto* owner = llvm::dyn_cast<clang::TagDecl>(function->getDeclContext());
  const bool is_applied =
      function->getIdentifier() != nullptr && device_names_.Applies(function->getName());
  // A type trait may ask for any member, but that is not worth a large header.
  const llvm::SaveAndRestore<const clang::Decl*> deciding(deciding_,
                                                          is_applied ? function : nullptr);
  if ((!is_applied && (owner == nullptr || !device_names_.Reaches(*owner))) ||
      ShapesItsClass(*function) || function->getLocation().isMacroID() || function->isMain() ||
      SelfSlicingLibraryOf(*function) != nullptr ||
      function->getDeclaredReturnType()->getContainedAutoType() != nullptr ||
      function->isFunctionTemplateSpecialization() || SignatureUsesHostOnly(*function)) {
    return false;
  }
  if (Is(owner)) return false;
  // Clang allows a device function with the same signature. The device compiler's own functions may
  // have any.
  const auto clashes = [&](const clang::NamedDecl* other) {
    const clang::FunctionDecl* twin = other->getAsFunction();
    return !Is(other) && (twin == nullptr || !origins_.IsUser(other->getLocation()) ||
                          twin->getASTContext().hasSameFunctionTypeIgnoringExceptionSpec(
                              twin->getType(), function->getType()));
  };
  const auto has_clash = [&](const clang::DeclContext& scope) {
    return llvm::any_of(scope.lookup(function->getDeclName()), clashes);
  };
  return !has_clash(*function->getDeclContext()->getRedeclContext()) &&
         (owner != nullptr || !has_clash(*function->getTranslationUnitDecl()));
}

bool HostOnly::LosesOnlyItsBody(const clang::Decl* declaration) {
  const clang::FunctionDecl* function = declaration->getAsFunction();
  return function != nullptr && ShapesItsClass(*function) &&
         function->getLexicalDeclContext()->isRecord() && !SignatureUsesHostOnly(*function);
}

bool HostOnly::SignatureUsesHostOnly(const clang::FunctionDecl& function) {
  Scan scan(*this);
  return !scan.Allows(function.getTypeSourceInfo()) ||
         !scan.Allows(function.getDescribedTemplateParams());
}

bool HostOnly::DecideFunction(const clang::FunctionDecl& function) {
  if (device_names_.RunsOnHostAlone(function)) return true;
  if (device_names_.MayRunOnDevice(function) &&
      (ShapesItsClass(function) || device_names_.Reaches(function)))
    return false;
  const clang::FunctionDecl* definition = function.getDefinition();
  return !Scan(*this).TraverseDecl(definition == nullptr ? &function : definition) ||
         SignatureUsesHostOnly(function);
}

bool HostOnly::TypeUsesHostOnly(const clang::VarDecl& variable) {
  return !Scan(*this).Allows(variable.getTypeSourceInfo());
}

bool HostOnly::DecideVariable(const clang::VarDecl& variable) {
  const clang::QualType type = variable.getType();
  if (!variable.isConstexpr() && !type.isConstant(variable.getASTContext())) return true;
  // NVRTC would make a device variable of it.
  if (variable.getDeclContext()->isFileContext() && !device_names_.Reaches(variable) &&
      !device_names_.MayHaveMissedNames() && !origins_.Of(variable.getLocation()).is_borrowed)
    return true;
  const clang::VarDecl* definition = nullptr;
  if (variable.getAnyInitializer(definition) == nullptr) return true;
  // The device runs no initialisers.
  return !definition->isTemplated() && !definition->isConstexpr() &&
         !definition->hasConstantInitialization();
}

bool HostOnly::IsSpecializedForHost(const clang::Decl& declaration) {
  const auto judge = [&](const auto& specialization) {
    const auto* written = specialization.getTemplateArgsAsWritten();
    return Is(specialization.getSpecializedTemplate()) ||
           (written != nullptr &&
            llvm::any_of(written->arguments(), [&](const clang::TemplateArgumentLoc& argument) {
              return !Scan(*this).TraverseTemplateArgumentLoc(argument);
            }));
  };
  if (const auto* record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&declaration))
    return judge(*record);
  const auto* variable = llvm::dyn_cast<clang::VarTemplateSpecializationDecl>(&declaration);
  return variable != nullptr && judge(*variable);
}

bool HostOnly::DecideRecord(const clang::CXXRecordDecl& record) {
  Scan scan(*this);
  if (IsSpecializedForHost(record) || !scan.Allows(record.getDescribedTemplateParams()))
    return true;
  const clang::CXXRecordDecl* definition = record.getDefinition();
  if (definition == nullptr || definition->isLambda()) return false;
  return llvm::any_of(definition->bases(),
                      [&](const auto& base) { return !scan.Allows(base.getTypeSourceInfo()); }) ||
         llvm::any_of(definition->fields(),
                      [&](const clang::FieldDecl* field) { return !scan.TraverseDecl(field); });
}

bool HostOnly::DecideLibrary(const clang::Decl& declaration) {
  const clang::FunctionDecl* function = declaration.getAsFunction();
  if (function != nullptr && IsMarkedForDevice(*function)) return false;
  if (function != nullptr && function->isImplicit() && function->getBuiltinID() != 0) return false;
  // A member comes with its class or its enumeration.
  if (const auto* owner = llvm::dyn_cast<clang::TagDecl>(declaration.getDeclContext()))
    return Is(owner);
  const auto* named = llvm::dyn_cast<clang::NamedDecl>(&declaration);
  return named != nullptr && !provisions_.Has(*named);
}

bool HostOnly::IsHiddenByLibrary(const clang::Decl& declaration) {
  const clang::SourceManager& sources = declaration.getASTContext().getSourceManager();
  const auto [file, offset] = sources.getDecomposedExpansionLoc(declaration.getLocation());
  const auto [known, is_new] = hidden_ranges_.try_emplace(file);
  if (is_new)
    known->second =
        SelfSlicingLibraryOf(declaration)->FindHiddenRanges(sources.getBufferData(file));
  return llvm::any_of(known->second,
                      [&](const TextRange& range) { return range.Contains(offset); });
}

// The device compiler takes other branches of a self-slicing header than the host pass did. So the
// host's AST is a poor guide, and only what is certain to fail is removed.
bool HostOnly::DecideSelfSliced(const clang::Decl& declaration) {
  if (llvm::isa<clang::CXXRecordDecl>(declaration)) return IsHiddenByLibrary(declaration);
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
  if (function == nullptr || !device_names_.RunsOnHostAlone(*function)) return false;
  if (function->isDefined()) function = function->getDefinition();
  const clang::ASTContext& context = function->getASTContext();
  const clang::SourceManager& sources = context.getSourceManager();
  const llvm::StringRef text = clang::Lexer::getSourceText(
      sources.getExpansionRange(function->getSourceRange()), sources, context.getLangOpts());
  return !SelfSlicingLibraryOf(declaration)->AdaptsToDevice(text) &&
         !Scan(*this).TraverseDecl(function);
}

bool HostOnly::Decide(const clang::Decl& declaration) {
  if (declaration.isTemplateParameter() || declaration.getParentFunctionOrMethod() != nullptr ||
      llvm::isa<clang::ParmVarDecl>(declaration)) {
    return false;
  }
  if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(&declaration)) {
    const auto is_users = [&](const clang::Decl* block) {
      return origins_.IsUser(block->getLocation());
    };
    return llvm::none_of(space->redecls(), is_users) && !provisions_.Has(*space);
  }
  if (SelfSlicingLibraryOf(declaration) != nullptr) return DecideSelfSliced(declaration);
  if (!origins_.IsUser(declaration.getLocation())) return DecideLibrary(declaration);
  if (const auto* owner = llvm::dyn_cast<clang::TagDecl>(declaration.getDeclContext());
      owner != nullptr && Is(owner)) {
    return true;
  }
  if (llvm::isa<clang::FieldDecl>(declaration)) return false;
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
    return DecideFunction(*function);
  }
  if (const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(&declaration))
    return DecideRecord(*record);
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
    if (IsMarkedForDevice(*variable)) return false;
    if (DecideVariable(*variable)) return true;
  }
  if (const auto* friendship = llvm::dyn_cast<clang::FriendDecl>(&declaration)) {
    if (friendship->getFriendDecl() != nullptr) return Is(friendship->getFriendDecl());
  }
  if (const auto* directive = llvm::dyn_cast<clang::UsingDirectiveDecl>(&declaration)) {
    return Is(directive->getNominatedNamespace());
  }
  if (const auto* alias = llvm::dyn_cast<clang::NamespaceAliasDecl>(&declaration)) {
    return Is(alias->getNamespace());
  }
  if (const auto* import = llvm::dyn_cast<clang::BaseUsingDecl>(&declaration);
      import != nullptr && import->shadow_size() > 0) {
    return llvm::all_of(import->shadows(), [&](const clang::Decl* shadow) {
      return !llvm::isa<clang::ConstructorUsingShadowDecl>(shadow) && Is(shadow);
    });
  }
  if (llvm::isa<clang::FileScopeAsmDecl>(declaration)) return true;
  Scan scan(*this);
  return !scan.TraverseDecl(&declaration) || !scan.Allows(declaration.getDescribedTemplateParams());
}

}  // namespace hotjit::compiler

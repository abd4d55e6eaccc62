#include "src/jit/compiler/slice/host_only.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprConcepts.h>
#include <clang/Lex/Lexer.h>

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
    return use->getNumDecls() == 0 ||
           llvm::any_of(use->decls(),
                        [&](const clang::NamedDecl* candidate) { return Allows(candidate); });
  }
  bool VisitConceptReference(const clang::ConceptReference* use) override {
    return Allows(use->getNamedConcept());
  }
  bool VisitCXXThrowExpr(const clang::CXXThrowExpr* /*throw*/) override { return false; }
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
  bool Allows(const clang::Decl* declaration) { return !host_only_.Is(declaration); }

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
    pattern = function->getTemplateInstantiationPattern(/*ForDefinition=*/false);
  } else if (const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(declaration)) {
    pattern = record->getTemplateInstantiationPattern();
  } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration)) {
    pattern = variable->getTemplateInstantiationPattern();
  }
  return pattern == nullptr || pattern == declaration ? declaration : PatternOf(pattern);
}

bool ShapesItsClass(const clang::FunctionDecl& function) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  return method != nullptr &&
         (llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(method) ||
          method->isVirtual() || method->isCopyAssignmentOperator() ||
          method->isMoveAssignmentOperator());
}

bool RunsOnHostAlone(const clang::FunctionDecl& function) {
  return !IsMarkedForDevice(function) && !function.isConstexpr() && !function.isDefaulted() &&
         !function.isDeleted() && !function.isImplicit() &&
         !llvm::isa<clang::CXXDeductionGuideDecl>(function);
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
  const bool is_host_only = Decide(*declaration);
  return decided_[declaration] = is_host_only;
}

bool HostOnly::LosesOnlyItsBody(const clang::Decl* declaration) {
  const clang::FunctionDecl* function = declaration->getAsFunction();
  return function != nullptr && ShapesItsClass(*function) &&
         function->getLexicalDeclContext()->isRecord() && !SignatureUsesHostOnly(*function);
}

std::set<std::string> HostOnly::NamesBuiltOnHostHeaders() const {
  std::set<std::string> names;
  for (const auto& [declaration, is_host_only] : decided_) {
    const auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration);
    if (!is_host_only || named == nullptr || named->getIdentifier() == nullptr ||
        !origins_.IsUser(named->getLocation()))
      continue;
    const clang::FunctionDecl* function = named->getAsFunction();
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(named);
    if ((function == nullptr || !RunsOnHostAlone(*function)) &&
        (variable == nullptr || variable->getType().isConstant(variable->getASTContext()))) {
      names.insert(named->getName().str());
    }
  }
  return names;
}

bool HostOnly::SignatureUsesHostOnly(const clang::FunctionDecl& function) {
  Scan scan(*this);
  return !scan.Allows(function.getTypeSourceInfo()) ||
         !scan.Allows(function.getDescribedTemplateParams());
}

bool HostOnly::DecideFunction(const clang::FunctionDecl& function) {
  if (IsMarkedForDevice(function)) return false;
  if (RunsOnHostAlone(function)) return true;
  const clang::FunctionDecl* definition = function.getDefinition();
  return !Scan(*this).TraverseDecl(definition == nullptr ? &function : definition) ||
         SignatureUsesHostOnly(function);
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

bool HostOnly::CouldBeReplaced(const clang::NamedDecl& declaration) {
  const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(declaration.getDeclContext());
  if (owner != nullptr && (owner->isLambda() || Is(owner))) return false;
  if (llvm::isa<clang::ClassTemplateSpecializationDecl, clang::VarTemplateSpecializationDecl>(
          declaration)) {
    return !IsSpecializedForHost(declaration);
  }
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
    return function->isConstexpr() && !SignatureUsesHostOnly(*function);
  }
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
    const bool is_constant = variable->getType().isConstQualified() && variable->hasInit() &&
                             (variable->isTemplated() || variable->hasConstantInitialization());
    return is_constant && !variable->getType()->isPointerType() &&
           Scan(*this).Allows(variable->getTypeSourceInfo());
  }
  if (!llvm::isa<clang::TypeDecl>(declaration)) return false;
  if (owner != nullptr && owner->getNumBases() > 0) return true;
  for (const clang::DeclContext* outer =
           declaration.getDeclContext()->getRedeclContext()->getParent();
       outer != nullptr; outer = outer->getParent()) {
    if (outer->isLookupContext() &&
        llvm::any_of(outer->lookup(declaration.getDeclName()),
                     [&](const clang::Decl* other) { return !Is(other); }))
      return true;
  }
  return false;
}

const clang::NamedDecl* HostOnly::FindMissedDeclaration(std::map<std::string, size_t> mentions) {
  // A class template's own declaration mentions its name. That is not a use of a specialisation.
  for (const auto& [declaration, is_host_only] : decided_) {
    const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(declaration);
    if (!is_host_only && record != nullptr && record->getDescribedClassTemplate() != nullptr &&
        record->getLexicalDeclContext()->isFileContext() && record->getLocation().isFileID() &&
        origins_.IsUser(record->getLocation())) {
      --mentions[record->getName().str()];
    }
  }
  std::map<clang::SourceLocation, const clang::NamedDecl*> in_order;
  for (const auto& [declaration, is_host_only] : decided_) {
    const auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration);
    // An operator or a constructor is used without being named.
    if (is_host_only && named != nullptr && origins_.IsUser(named->getLocation()) &&
        SelfSlicingLibraryOf(*named) == nullptr &&
        (named->getIdentifier() == nullptr || mentions[named->getName().str()] != 0)) {
      in_order[named->getLocation()] = named;
    }
  }
  for (const auto& [location, named] : in_order) {
    if (CouldBeReplaced(*named)) return named;
  }
  return nullptr;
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
  return named != nullptr && !preamble_.CanProvide(*named);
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
  if (function == nullptr || !RunsOnHostAlone(*function)) return false;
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
    return llvm::none_of(space->redecls(), is_users) && !preamble_.CanProvide(*space);
  }
  if (SelfSlicingLibraryOf(declaration) != nullptr) return DecideSelfSliced(declaration);
  if (!origins_.IsUser(declaration.getLocation())) return DecideLibrary(declaration);
  if (const auto* owner = llvm::dyn_cast<clang::TagDecl>(declaration.getDeclContext());
      owner != nullptr && Is(owner)) {
    return true;
  }
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
    return DecideFunction(*function);
  }
  if (const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(&declaration))
    return DecideRecord(*record);
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
    if (IsMarkedForDevice(*variable)) return false;
    const clang::QualType type = variable->getType();
    if (!variable->isConstexpr() && !type.isConstant(variable->getASTContext())) return true;
    if (variable->getAnyInitializer() == nullptr) return true;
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

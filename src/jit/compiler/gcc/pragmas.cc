#include "src/jit/compiler/gcc/pragmas.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

#include "src/jit/compiler/gcc/target_macros.h"
#include "src/jit/compiler/gcc/tuning_flags.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// What stands between the commas of a pragma's strings.
std::vector<std::string> ReadItems(clang::Preprocessor& preprocessor) {
  std::string text;
  clang::Token token;
  for (preprocessor.LexUnexpandedToken(token); token.isNot(clang::tok::eod);
       preprocessor.LexUnexpandedToken(token)) {
    if (token.isOneOf(clang::tok::string_literal, clang::tok::comma))
      text += llvm::StringRef(preprocessor.getSpelling(token)).trim('"');
  }
  return Split(text, ", ");
}

class Pragmas {
 public:
  explicit Pragmas(clang::CompilerInstance& compiler) : compiler_(compiler), macros_(compiler) {}

  const GccOptions& options() const { return options_; }

  void Handle(llvm::StringRef name, const std::vector<std::string>& items,
              clang::SourceLocation location) {
    const std::vector<std::string> before = options_.target;
    if (name == "target") {
      for (const std::string& item : items) AddToTarget(item, location);
    } else if (name == "optimize") {
      for (const std::string& item : items) NoteOptimization(item);
    } else if (name == "push_options") {
      saved_.push_back(options_.target);
    } else if (name == "pop_options" && !saved_.empty()) {
      options_.target = saved_.pop_back_val();
    } else if (name == "reset_options") {
      options_.target.clear();
    }
    if (options_.target == before) return;
    options_.has_had_target = true;
    macros_.Update(Join(options_.target, ","), location);
    if (compiler_.hasSema()) UpdateAttribute(location);
  }

 private:
  void AddToTarget(const std::string& item, clang::SourceLocation location) {
    const clang::TargetInfo& machine = compiler_.getTarget();
    std::vector<std::string>& target = options_.target;
    const auto [key, value] = llvm::StringRef(item).split('=');
    llvm::StringRef feature = item;
    const std::string negation = feature.consume_front("no-") ? "no-" : "";
    if (item == "default") {
      target.clear();
    } else if (feature == "abm") {
      for (const char* part : {"lzcnt", "popcnt"}) AddToTarget(negation + part, location);
    } else if (feature == "sse4") {
      AddToTarget(negation.empty() ? "sse4.2" : "no-sse4.1", location);
    } else if ((key == "arch" && machine.isValidCPUName(value)) ||
               (key == "tune" && machine.isValidTuneCPUName(value))) {
      std::erase_if(target,
                    [&](const std::string& old) { return old.starts_with(key.str() + "="); });
      target.push_back(item);
    } else if (machine.isValidFeatureName(feature)) {
      std::erase(target, item);
      target.push_back(item);
    } else if (!IsOneOf(key, {"tune", "prefer-vector-width"}) && item != "fpmath=sse" &&
               !IsOneOf(feature, {"3dnow", "3dnowa", "inline-all-stringops"}) &&
               !OnlyTunesGcc("-m" + item)) {
      clang::DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
      diagnostics.Report(location, diagnostics.getCustomDiagID(
                                       clang::DiagnosticsEngine::Error,
                                       "Clang does not know '%0' in #pragma GCC target; check its "
                                       "spelling, or leave it out"))
          << item;
    }
  }

  // Clang has these only for a whole unit. Each rules out an optimisation, so it harms no code.
  void NoteOptimization(llvm::StringRef item) {
    item.consume_front("-f");
    const clang::LangOptions& language = compiler_.getLangOpts();
    const clang::CodeGenOptions& code = compiler_.getCodeGenOpts();
    const bool is_lacking =
        (IsOneOf(item, {"wrapv", "no-strict-overflow"}) && !language.isSignedOverflowDefined()) ||
        (item == "no-strict-aliasing" && !code.RelaxedAliasing) ||
        (item == "no-delete-null-pointer-checks" && !code.NullPointerIsValid) ||
        (item == "fp-contract=off" &&
         language.getDefaultFPContractMode() != clang::LangOptions::FPM_Off) ||
        (IsOneOf(item, {"no-fast-math", "no-associative-math", "no-unsafe-math-optimizations"}) &&
         language.AllowFPReassoc) ||
        (IsOneOf(item, {"no-fast-math", "no-finite-math-only"}) && language.NoHonorNaNs);
    if (is_lacking) options_.lacking_flags.push_back("-f" + item.str());
  }

  // This does what `#pragma clang attribute` would.
  void UpdateAttribute(clang::SourceLocation location) {
    clang::Sema& sema = compiler_.getSema();
    clang::ASTContext& context = sema.getASTContext();
    const clang::IdentifierInfo* owner = &context.Idents.get("hotjit_gcc_target");
    llvm::erase_if(sema.PragmaAttributeStack,
                   [&](const auto& group) { return group.Namespace == owner; });
    if (options_.target.empty()) return;
    const std::string text = Join(options_.target, ",");
    clang::ArgsUnion argument = clang::StringLiteral::Create(
        context, text, clang::StringLiteralKind::Unevaluated, /*Pascal=*/false, {}, location);
    clang::ParsedAttr* attribute = pool_.create(&context.Idents.get("target"), location, {},
                                                &argument, 1, clang::ParsedAttr::Form::GNU());
    attribute->setIsPragmaClangAttribute();
    // At the bottom, since the source's own `#pragma clang attribute` works on the top.
    sema.PragmaAttributeStack.insert(
        sema.PragmaAttributeStack.begin(),
        {location, owner, {{location, attribute, {clang::attr::SubjectMatchRule_function}, true}}});
  }

  clang::CompilerInstance& compiler_;
  GccOptions options_;
  llvm::SmallVector<std::vector<std::string>> saved_;
  TargetMacros macros_;
  clang::AttributeFactory factory_;
  clang::AttributePool pool_{factory_};
};

class Handler : public clang::PragmaHandler {
 public:
  Handler(llvm::StringRef name, std::shared_ptr<Pragmas> pragmas)
      : PragmaHandler(name), pragmas_(std::move(pragmas)) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    pragmas_->Handle(getName(), ReadItems(preprocessor), introducer.Loc);
  }

 private:
  std::shared_ptr<Pragmas> pragmas_;
};

class TargetJoiner : public clang::DynamicRecursiveASTVisitor {
 public:
  bool VisitLambdaExpr(clang::LambdaExpr* lambda) override {
    return VisitFunctionDecl(lambda->getCallOperator());
  }

  // The function's own attribute comes first in the list, and has the last word.
  bool VisitFunctionDecl(clang::FunctionDecl* function) override {
    llvm::SmallVector<const clang::TargetAttr*> attributes;
    for (const auto* attribute : function->specific_attrs<clang::TargetAttr>())
      attributes.push_back(attribute);
    // An intrinsic must stay usable once the pragma's target has ended.
    if (attributes.size() != 2 || function->isMultiVersion() ||
        function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation())) {
      return true;
    }
    std::vector<std::string> items = Split(attributes[1]->getFeaturesStr(), ",");
    if (attributes[0]->getFeaturesStr().contains("arch="))
      std::erase_if(items, [](const std::string& item) { return item.starts_with("arch="); });
    items.push_back(attributes[0]->getFeaturesStr().str());
    function->dropAttr<clang::TargetAttr>();
    function->addAttr(
        clang::TargetAttr::Create(function->getASTContext(), Join(items, ","), *attributes[0]));
    return true;
  }
};

class JoiningConsumer : public clang::MultiplexConsumer {
 public:
  JoiningConsumer(std::unique_ptr<clang::ASTConsumer> consumer, const GccOptions& options)
      : MultiplexConsumer(std::move(consumer)), options_(options) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    if (options_.has_had_target) {
      for (clang::Decl* declaration : group) TargetJoiner().TraverseDecl(declaration);
    }
    return MultiplexConsumer::HandleTopLevelDecl(group);
  }

  void InitializeSema(clang::Sema& sema) override {
    sema_ = &sema;
    MultiplexConsumer::InitializeSema(sema);
  }

  // The members' initialisers run in a constructor that no pragma reaches, if it is implicit.
  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(tag);
    if (!options_.target.empty() && record != nullptr && !record->isDependentContext() &&
        !record->isInvalidDecl() && record->hasInClassInitializer() &&
        record->needsImplicitDefaultConstructor() &&
        !sema_->getSourceManager().isInSystemHeader(record->getLocation())) {
      if (auto* constructor = sema_->DeclareImplicitDefaultConstructor(record)) {
        constructor->addAttr(
            clang::TargetAttr::CreateImplicit(sema_->getASTContext(), Join(options_.target, ",")));
      }
    }
    MultiplexConsumer::HandleTagDeclDefinition(tag);
  }

 private:
  clang::Sema* sema_ = nullptr;
  const GccOptions& options_;
};

}  // namespace

const GccOptions& HandleGccPragmas(clang::CompilerInstance& compiler) {
  const auto pragmas = std::make_shared<Pragmas>(compiler);
  // The last two are hints. Without a handler, -Wall would warn of them.
  for (const char* name : {"target", "optimize", "push_options", "pop_options", "reset_options",
                           "ivdep", "novector"}) {
    compiler.getPreprocessor().AddPragmaHandler("GCC", new Handler(name, pragmas));
  }
  return pragmas->options();
}

std::unique_ptr<clang::ASTConsumer> JoinTargets(std::unique_ptr<clang::ASTConsumer> consumer,
                                                const GccOptions& options) {
  return std::make_unique<JoiningConsumer>(std::move(consumer), options);
}

}  // namespace hotjit::compiler

// Two things that nvcc accepts and Clang refuses, with no flag or hook to change that. The linker
// sends Clang's own calls of two functions of Sema here first: see --wrap in CMakeLists.txt. So
// this holds in every parse, in macros, templates and preludes alike.
#include <clang/AST/ExprCXX.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>
#include <llvm/ADT/StringExtras.h>

#define HOTJIT_ACT_ON_ASM                                                                         \
  "_ZN5clang4Sema15ActOnGCCAsmStmtENS_14SourceLocationEbbjjPPNS_14IdentifierInfoEN4llvm15Mutable" \
  "ArrayRefIPNS_4ExprEEES9_S8_S9_jS1_"
#define HOTJIT_CHECK_INITIALIZER "_ZN5clang8SemaCUDA23checkAllowedInitializerEPNS_7VarDeclE"

namespace hotjit::compiler {

using ActOnAsm = clang::StmtResult(clang::Sema&, clang::SourceLocation, bool, bool, unsigned,
                                   unsigned, clang::IdentifierInfo**, clang::MultiExprArg,
                                   clang::MultiExprArg, clang::Expr*, clang::MultiExprArg, unsigned,
                                   clang::SourceLocation);
ActOnAsm ActOnAsmAsClang __asm__("__real_" HOTJIT_ACT_ON_ASM);
ActOnAsm ActOnAsmAsNvcc __asm__("__wrap_" HOTJIT_ACT_ON_ASM);

using CheckInitializer = void(clang::SemaCUDA&, clang::VarDecl*);
CheckInitializer CheckInitializerAsClang __asm__("__real_" HOTJIT_CHECK_INITIALIZER);
CheckInitializer CheckInitializerAsNvcc __asm__("__wrap_" HOTJIT_CHECK_INITIALIZER);

namespace {

// Stands for "C" in a template, until the operand has a value. Clang accepts it, and no source has
// it.
constexpr llvm::StringRef kPendingText = "lXl";

bool IsCuda(const clang::LangOptions& language) { return language.CUDA && !language.HIP; }

clang::StringLiteral* MakeLiteral(const clang::ASTContext& context, llvm::StringRef text,
                                  clang::SourceLocation location) {
  return clang::StringLiteral::Create(
      context, text, clang::StringLiteralKind::Ordinary, false,
      context.getStringLiteralArrayType(context.CharTy, text.size()), location);
}

// nvcc reads a percent sign that starts no operand, as in %laneid, as itself. It also puts the
// `texts` of "C" operands in place of their numbers.
std::string RespellAssembly(llvm::StringRef rest, const std::map<unsigned, std::string>& texts) {
  std::string text;
  while (rest.contains('%')) {
    text += rest.split('%').first;
    rest = rest.split('%').second;
    const llvm::StringRef digits = rest.take_while(llvm::isDigit);
    const char first = rest.empty() ? ' ' : rest[0];
    const bool has_modifier =
        llvm::isAlpha(first) && rest.size() > 1 && (llvm::isDigit(rest[1]) || rest[1] == '[');
    if (unsigned number = 0; !digits.getAsInteger(10, number) && texts.contains(number)) {
      for (const char letter : texts.at(number)) text.append(letter == '%' ? 2 : 1, letter);
      rest = rest.drop_front(digits.size());
    } else if (rest.consume_front("%") ||
               (digits.empty() && !has_modifier && !llvm::StringRef("=[{|}").contains(first))) {
      text += "%%";
    } else {
      text += '%';
    }
  }
  return text + rest.str();
}

// Evaluates the "C" operands, which are constant strings, and leaves unused numbers in their
// places.
std::map<unsigned, std::string> TakeTexts(clang::ASTContext& context,
                                          clang::MultiExprArg constraints,
                                          clang::MultiExprArg operands) {
  std::map<unsigned, std::string> texts;
  for (unsigned i = 0; i < constraints.size(); ++i) {
    const auto* constraint = llvm::dyn_cast<clang::StringLiteral>(constraints[i]);
    if (constraint == nullptr ||
        (constraint->getBytes() != "C" && constraint->getBytes() != kPendingText))
      continue;
    const clang::SourceLocation location = constraint->getBeginLoc();
    if (operands[i]->isInstantiationDependent()) {
      constraints[i] = MakeLiteral(context, kPendingText, location);
      continue;
    }
    clang::Expr* address = operands[i];
    if (address->getType()->isArrayType()) {
      address = clang::ImplicitCastExpr::Create(
          context, context.getArrayDecayedType(address->getType()), clang::CK_ArrayToPointerDecay,
          address, nullptr, clang::VK_PRValue, {});
    }
    const std::optional<std::string> text =
        address->getType()->isPointerType() ? address->tryEvaluateString(context) : std::nullopt;
    // Clang refuses a "C" that remains.
    constraints[i] = MakeLiteral(context, text ? "n" : "C", location);
    if (!text) continue;
    texts[i] = *text;
    operands[i] =
        clang::IntegerLiteral::Create(context, llvm::APInt(32, 0), context.IntTy, location);
  }
  return texts;
}

}  // namespace

clang::StmtResult ActOnAsmAsNvcc(clang::Sema& sema, clang::SourceLocation start, bool is_simple,
                                 bool is_volatile, unsigned outputs, unsigned inputs,
                                 clang::IdentifierInfo** names, clang::MultiExprArg constraints,
                                 clang::MultiExprArg operands, clang::Expr* code,
                                 clang::MultiExprArg clobbers, unsigned labels,
                                 clang::SourceLocation end) {
  const auto* literal = llvm::dyn_cast<clang::StringLiteral>(code);
  if (IsCuda(sema.getLangOpts()) && !is_simple && literal != nullptr) {
    std::map<unsigned, std::string> texts;
    if (sema.getLangOpts().CUDAIsDevice) texts = TakeTexts(sema.Context, constraints, operands);
    const std::string text = RespellAssembly(literal->getBytes(), texts);
    if (text != literal->getBytes()) code = MakeLiteral(sema.Context, text, literal->getBeginLoc());
  }
  return ActOnAsmAsClang(sema, start, is_simple, is_volatile, outputs, inputs, names, constraints,
                         operands, code, clobbers, labels, end);
}

// nvcc runs no constructor for a function's __shared__ variable, and only warns if that leaves
// something out. Clang runs none either.
void CheckInitializerAsNvcc(clang::SemaCUDA& sema, clang::VarDecl* variable) {
  const auto* construction =
      variable->hasInit()
          ? llvm::dyn_cast<clang::CXXConstructExpr>(variable->getInit()->IgnoreImplicit())
          : nullptr;
  if (IsCuda(sema.getLangOpts()) && variable->hasAttr<clang::CUDASharedAttr>() &&
      variable->isLocalVarDecl() && construction != nullptr &&
      construction->getParenOrBraceRange().isInvalid() &&
      construction->getConstructor()->isDefaultConstructor()) {
    return;
  }
  CheckInitializerAsClang(sema, variable);
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/backends/cuda/nvcc_identity.h"

#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/MacroInfo.h>

#include "src/jit/compiler/frontend/spelling.h"

namespace hotjit::compiler {
namespace {

class IdentitySwitch : public clang::PPCallbacks {
 public:
  IdentitySwitch(clang::Preprocessor& preprocessor, const Origins& origins)
      : preprocessor_(preprocessor), origins_(origins) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason /*reason*/,
                        clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                        clang::SourceLocation /*location*/) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    // Until the predefined macros have been read, there is nothing to hide.
    if (one_ == nullptr) {
      one_ = DefinitionOf("__clang__");
      clangs_gcc_ = DefinitionOf("__GNUC__");
    }
    const bool is_users = origins_.IsUser(sources.getLocForStartOfFile(file));
    if (one_ == nullptr || is_users == is_posing_) return;
    is_posing_ = is_users;
    const clang::SourceLocation location = sources.getLocForStartOfFile(file);
    Set("__clang__", is_users ? nullptr : one_, location);
    Set("__CUDA__", is_users ? nullptr : one_, location);
    Set("__NVCC__", is_users ? one_ : nullptr, location);
    // Clang claims to be GCC 4, and nvcc to be the GCC whose library this is.
    clang::MacroInfo* real_gcc = DefinitionOf("_GLIBCXX_RELEASE");
    Set("__GNUC__", is_users && real_gcc != nullptr ? real_gcc : clangs_gcc_, location);
  }

 private:
  clang::MacroInfo* DefinitionOf(const char* name) const {
    return preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(name));
  }

  void Set(const char* name, clang::MacroInfo* definition, clang::SourceLocation location) {
    clang::IdentifierInfo* macro = preprocessor_.getIdentifierInfo(name);
    if (definition != nullptr) {
      preprocessor_.appendDefMacroDirective(macro, definition, location);
    } else {
      preprocessor_.appendMacroDirective(macro, new (preprocessor_.getPreprocessorAllocator())
                                                    clang::UndefMacroDirective(location));
    }
  }

  clang::Preprocessor& preprocessor_;
  const Origins& origins_;
  clang::MacroInfo* one_ = nullptr;  // a macro whose value is 1
  clang::MacroInfo* clangs_gcc_ = nullptr;
  bool is_posing_ = false;
};

// nvcc reads its preprocessor's output again, so `#define UNROLL #pragma unroll` works there.
class PragmaMacros : public clang::PPCallbacks {
 public:
  explicit PragmaMacros(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* directive) override {
    const clang::MacroInfo& written = *directive->getMacroInfo();
    const llvm::ArrayRef<clang::Token> body = written.tokens();
    if (written.isFunctionLike() || body.size() < 2 || body[0].isNot(clang::tok::hash) ||
        preprocessor_.getSpelling(body[1]) != "pragma") {
      return;
    }
    std::string text;
    for (const clang::Token& word : body.drop_front(2)) {
      text += preprocessor_.getSpelling(word) + " ";
    }
    clang::MacroInfo* macro = preprocessor_.AllocateMacroInfo(written.getDefinitionLoc());
    macro->setDefinitionEndLoc(written.getDefinitionEndLoc());
    macro->setIsAllowRedefinitionsWithoutWarning(true);
    macro->setTokens(AsPragmaOperator(text), preprocessor_.getPreprocessorAllocator());
    preprocessor_.appendDefMacroDirective(name.getIdentifierInfo(), macro);
  }

 private:
  // A macro's tokens must follow one another in one buffer.
  std::vector<clang::Token> AsPragmaOperator(const std::string& text) {
    const std::string spelling = "_Pragma(" + Quote(text) + ")";
    clang::Token whole;
    whole.startToken();
    whole.setKind(clang::tok::raw_identifier);
    preprocessor_.CreateString(spelling, whole);
    const char* begin = whole.getRawIdentifier().data();
    clang::Lexer lexer(whole.getLocation(), preprocessor_.getLangOpts(), begin, begin,
                       begin + spelling.size());
    std::vector<clang::Token> tokens(4);
    for (clang::Token& token : tokens) lexer.LexFromRawLexer(token);
    tokens[0].clearFlag(clang::Token::StartOfLine);
    preprocessor_.LookUpIdentifierInfo(tokens[0]);
    return tokens;
  }

  clang::Preprocessor& preprocessor_;
};

}  // namespace

void PoseAsNvcc(clang::Preprocessor& preprocessor, const Origins& origins) {
  // nvcc forgives these, and Clang goes on after them with the meaning that was meant.
  for (const unsigned error :
       std::initializer_list<unsigned>{clang::diag::err_missing_dependent_template_keyword,
                                       clang::diag::missing_template_arg_list_after_template_kw,
                                       clang::diag::err_pragma_loop_precedes_nonloop}) {
    preprocessor.getDiagnostics().setSeverity(error, clang::diag::Severity::Ignored, {});
  }
  preprocessor.addPPCallbacks(std::make_unique<IdentitySwitch>(preprocessor, origins));
  preprocessor.addPPCallbacks(std::make_unique<PragmaMacros>(preprocessor));
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/gpu/cuda/nvcc_identity.h"

#include <clang/Lex/MacroInfo.h>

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
    if (one_ == nullptr)
      one_ = preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo("__clang__"));
    const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
    const bool is_users =
        file == sources.getMainFileID() ||
        (entry && origins_.Classify(entry->getName().str()).origin == Origin::kUser);
    if (one_ == nullptr || is_users == is_posing_) return;
    is_posing_ = is_users;
    const clang::SourceLocation location = sources.getLocForStartOfFile(file);
    Set("__clang__", !is_users, location);
    Set("__CUDA__", !is_users, location);
    Set("__NVCC__", is_users, location);
  }

 private:
  void Set(const char* name, bool is_defined, clang::SourceLocation location) {
    clang::IdentifierInfo* macro = preprocessor_.getIdentifierInfo(name);
    if (is_defined) {
      preprocessor_.appendDefMacroDirective(macro, one_, location);
    } else {
      preprocessor_.appendMacroDirective(macro, new (preprocessor_.getPreprocessorAllocator())
                                                    clang::UndefMacroDirective(location));
    }
  }

  clang::Preprocessor& preprocessor_;
  const Origins& origins_;
  clang::MacroInfo* one_ = nullptr;  // a macro whose value is 1
  bool is_posing_ = false;
};

}  // namespace

void PoseAsNvcc(clang::Preprocessor& preprocessor, const Origins& origins) {
  preprocessor.addPPCallbacks(std::make_unique<IdentitySwitch>(preprocessor, origins));
}

}  // namespace hotjit::compiler

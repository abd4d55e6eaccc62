#ifndef HOTJIT_JIT_COMPILER_SLICE_SKIPPED_TEXT_H_
#define HOTJIT_JIT_COMPILER_SLICE_SKIPPED_TEXT_H_

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// The branches of the user's files that the host pass did not take, and the device compiler may.
// The text of each #pragma counts too, since its tokens never reach the parser's log.
class SkippedText {
 public:
  explicit SkippedText(const TranslationUnit& unit);

  // The identifiers in them, and in the macros that they use.
  const llvm::StringSet<>& names() const { return names_; }
  // Whether they may use a name that they do not spell: by pasting, or in a header of their own.
  bool hides_names() const { return hides_names_; }
  bool DefinesMacroWith(llvm::StringRef word) const;
  // Whether such a branch would mark the function __device__, itself or through a macro.
  bool MayMark(const clang::FunctionDecl& function) const;

 private:
  void Read(clang::SourceRange range);
  std::vector<llvm::StringRef> BodyOfMacro(llvm::StringRef name) const;
  bool ExpandsToMark(llvm::StringRef name, bool is_past_branch, llvm::StringSet<>& seen) const;

  const TranslationUnit& unit_;
  llvm::StringSet<> names_;
  bool hides_names_ = false;
  llvm::StringMap<std::vector<std::string>> definitions_;  // the identifiers in each macro's
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_SKIPPED_TEXT_H_

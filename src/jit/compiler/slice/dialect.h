// nvcc accepts GCC's extensions and forgives some slips. NVRTC does neither.
#ifndef HOTJIT_JIT_COMPILER_SLICE_DIALECT_H_
#define HOTJIT_JIT_COMPILER_SLICE_DIALECT_H_

#include <optional>

#include "src/jit/compiler/slice/editor.h"
#include "src/jit/compiler/slice/skipped_text.h"

namespace hotjit::compiler {

// Writes the common ones in standard C++. It touches only text that NVRTC would refuse, and leaves
// what it is not sure of to the fallback.
class NvccDialect {
 public:
  NvccDialect(const TranslationUnit& unit, const SkippedText& skipped)
      : unit_(unit), skipped_(skipped) {}

  void Rewrite(Editor& editor);

  // Designated initialisers and [[no_unique_address]] need C++20. A source gets it for them unless
  // it has something whose meaning that would change.
  bool needs_cpp20() const { return wants_cpp20_ && !minds_cpp20_; }
  // Whether the text now calls what throw.cuh declares.
  bool throws() const { return throws_; }

 private:
  class Rewriter;

  bool MayJumpOutOfExpression();

  const TranslationUnit& unit_;
  const SkippedText& skipped_;
  bool wants_cpp20_ = false;
  bool minds_cpp20_ = false;
  bool throws_ = false;
  std::optional<bool> may_jump_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_DIALECT_H_

// Clang refuses some code that g++ accepts. Its errors show where, so the unit is repaired there
// and parsed again. A source that Clang accepts pays nothing for this.
#ifndef HOTJIT_JIT_COMPILER_GCC_REPAIRS_H_
#define HOTJIT_JIT_COMPILER_GCC_REPAIRS_H_

#include <clang/Frontend/CompilerInstance.h>

#include <map>
#include <string>
#include <vector>

#include "src/jit/compiler/frontend/unit_source.h"
#include "src/jit/compiler/gcc/rewrites.h"

namespace hotjit::compiler {

// Stands between Clang and `next`, and gathers the repairs that the errors call for. Where an error
// is of such a kind, it adds a note with the way round, which shows if the repair does not help.
class RepairFinder : public clang::DiagnosticConsumer {
 public:
  RepairFinder(clang::DiagnosticConsumer& next, const clang::CompilerInstance& compiler,
               const UnitSource& source)
      : next_(next), compiler_(compiler), source_(source) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override;

  // The source with those repairs. Nothing, if there are none.
  std::optional<UnitSource> Repaired() const;

 private:
  // Returns the way round, if it knows one.
  const char* Examine(const clang::Diagnostic& diagnostic);
  const char* ExamineConstant(const clang::Diagnostic& diagnostic);
  const char* WayRoundBuiltIn(const clang::Diagnostic& diagnostic) const;
  void Add(std::optional<Rewrite> rewrite);

  clang::DiagnosticConsumer& next_;
  const clang::CompilerInstance& compiler_;
  const UnitSource& source_;
  bool is_in_error_ = false;  // whether a note belongs to an error
  bool needs_constant_math_ = false;
  bool has_vector_mismatch_ = false;
  std::vector<Rewrite> rewrites_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GCC_REPAIRS_H_

#ifndef HOTJIT_JIT_COMPILER_FRONTEND_CLANG_DIAGNOSTICS_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_CLANG_DIAGNOSTICS_H_

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/LangOptions.h>
#include <clang/Basic/SourceManager.h>

#include <optional>

#include "src/jit/compiler/report.h"

namespace hotjit::compiler {

Place PlaceOf(clang::SourceLocation location, const clang::SourceManager& sources);

// Passes Clang's diagnostics on to a Report, each at the user's own line where there is one.
class DiagnosticCollector : public clang::DiagnosticConsumer {
 public:
  // The main file holds `user_text_size` bytes of the user's, and then ours.
  explicit DiagnosticCollector(Report& report, size_t user_text_size = SIZE_MAX)
      : report_(report), user_text_size_(user_text_size) {}

  void BeginSourceFile(const clang::LangOptions& language,
                       const clang::Preprocessor* /*preprocessor*/) override {
    is_device_pass_ = language.CUDAIsDevice;
  }
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override;
  // A diagnostic is held back until its notes have come.
  void Flush();

 private:
  clang::SourceLocation ClampToUserText(clang::SourceLocation location,
                                        const clang::SourceManager& sources) const;
  void Begin(const std::string& text, clang::SourceLocation location,
             const clang::SourceManager& sources);

  Report& report_;
  size_t user_text_size_;
  std::optional<Problem> pending_;
  Cause pending_cause_ = Cause::kOther;
  std::string missing_name_;
  bool is_device_pass_ = false;
  bool pending_is_error_ = false;
  bool pending_is_in_user_code_ = false;
  std::optional<Place> include_line_;  // of the user's, behind an error in a system header
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_CLANG_DIAGNOSTICS_H_

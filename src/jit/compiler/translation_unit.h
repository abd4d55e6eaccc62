#ifndef HOTJIT_JIT_COMPILER_TRANSLATION_UNIT_H_
#define HOTJIT_JIT_COMPILER_TRANSLATION_UNIT_H_

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <optional>
#include <string>

#include "cache/inputs.h"
#include "src/jit/compiler/clang_diagnostics.h"
#include "src/jit/compiler/exporter.h"
#include "src/jit/compiler/gpu/token_log.h"
#include "src/jit/compiler/origins.h"
#include "src/jit/compiler/prelude.h"

namespace hotjit::compiler {

// What the stages of one build share.
struct Session {
  explicit Session(Job work) : job(std::move(work)), recorder(job.toolchain.environment) {}

  Job job;
  cache::InputRecorder recorder;
  Report report;
  ExportTable exports;
  bool must_end_process = false;  // a tool was left in a state that it cannot run again from
};

// One source on its way through Clang. Its AST stays until it is destroyed.
class TranslationUnit {
 public:
  TranslationUnit(Session& session, const Unit& unit);
  TranslationUnit(const TranslationUnit&) = delete;
  TranslationUnit& operator=(const TranslationUnit&) = delete;
  ~TranslationUnit();

  // These throw BuildStopped after an error. Configure checks the flags. Parse adds the wrappers,
  // and makes module().
  void Configure();
  void Parse();
  std::string EmitObject();
  // For a module that holds only data.
  std::string EmitDataObject(llvm::Module& module);

  // The user's sources, joined with #line directives.
  std::string_view user_text() const { return std::string_view(text_).substr(0, user_text_size_); }
  std::string generated_text() const { return exporter_ ? exporter_->generated_text() : ""; }
  const std::string& path() const { return path_; }
  const Unit& unit() const { return unit_; }
  // Among the request's units.
  size_t index() const { return &unit_ - session_.job.request.units.data(); }
  const HostFlags& flags() const { return flags_; }
  const Prelude& prelude() const { return *prelude_; }
  Session& session() const { return session_; }

  clang::CompilerInstance& compiler() const { return *compiler_; }
  const Origins& origins() const { return *origins_; }
  const TokenLog& tokens() const { return tokens_; }
  llvm::Module& module() const { return *generator_->GetModule(); }
  const clang::ValueDecl* DeclarationOf(llvm::StringRef symbol) const;
  // Where the user's code first uses `symbol`, or else declares it.
  std::optional<Place> FindUseOf(llvm::StringRef symbol) const;

 private:
  class Action;

  std::string Emit(llvm::Module& module, clang::CodeGenOptions& options);
  void ReportBackendProblem(const llvm::DiagnosticInfo& info);

  Session& session_;
  const Unit& unit_;
  HostFlags flags_;
  std::string path_;
  std::string text_;
  size_t user_text_size_;

  std::shared_ptr<const Prelude> prelude_;
  DiagnosticCollector collector_;
  llvm::LLVMContext llvm_context_;
  TokenLog tokens_;
  std::unique_ptr<clang::CompilerInstance> compiler_;
  std::optional<Origins> origins_;
  std::optional<Exporter> exporter_;
  std::unique_ptr<Action> action_;
  clang::CodeGenerator* generator_ = nullptr;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_TRANSLATION_UNIT_H_

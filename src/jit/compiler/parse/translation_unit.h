// The stage "parse": from one source to its AST and its unoptimised LLVM IR.
#ifndef HOTJIT_JIT_COMPILER_PARSE_TRANSLATION_UNIT_H_
#define HOTJIT_JIT_COMPILER_PARSE_TRANSLATION_UNIT_H_

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <list>
#include <memory>
#include <optional>

#include "src/jit/compiler/exports/export_table.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/frontend/origins.h"
#include "src/jit/compiler/frontend/unit_source.h"
#include "src/jit/compiler/gcc/repairs.h"
#include "src/jit/compiler/headers/headers.h"
#include "src/jit/compiler/parse/token_log.h"
#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// What Clang's host pass made of one source.
class TranslationUnit {
 public:
  // Parses the source, with wrappers for the functions that it adds to `exports`. Errors go to the
  // session's report. After one, the unit can only be destroyed.
  TranslationUnit(Session& session, UnitSource source, Headers headers, ExportTable& exports);
  TranslationUnit(const TranslationUnit&) = delete;
  TranslationUnit& operator=(const TranslationUnit&) = delete;
  ~TranslationUnit();

  const UnitSource& source() const { return source_; }
  const Unit& unit() const { return *source_.unit; }
  size_t index() const { return source_.index; }
  const Headers& headers() const { return headers_; }
  const Prelude& prelude() const { return *headers_.prelude; }
  Session& session() const { return session_; }
  clang::CompilerInstance& compiler() const { return *compiler_; }
  const Origins& origins() const { return *origins_; }
  // These two are kept only for a GPU source. See Wrappers::WriteInstantiations.
  const std::string& exported_instantiations() const { return exported_instantiations_; }
  const TokenLog& tokens() const { return tokens_; }
  // The top-level declarations of the user's files. For a GPU source, that includes those in its
  // preludes, which Clang must load for this.
  std::vector<const clang::Decl*> UserDeclarations() const;
  llvm::Module& module() const { return *generator_->GetModule(); }

  // The function or variable behind a symbol of module(). Null if there is none.
  const clang::ValueDecl* DeclarationOf(llvm::StringRef symbol) const;

  // Compiles module(), or another module of its LLVM context, to an object file. Throws
  // BuildStopped after an error.
  std::string EmitObject(llvm::Module& module, clang::CodeGenOptions& options) const;

 private:
  class Action;

  // Returns the source to start again with, if Clang read this one otherwise than g++ would.
  std::optional<UnitSource> Parse(ExportTable& exports);
  void DiscardParse();
  void RestorePrecompiledTokens();

  Session& session_;
  UnitSource source_;
  std::string text_;  // the source's, and the trailer at which the wrappers are added
  Headers headers_;
  mutable std::optional<DiagnosticCollector> collector_;
  std::optional<RepairFinder> repairs_;
  std::optional<llvm::LLVMContext> llvm_context_;
  TokenLog tokens_;
  std::string exported_instantiations_;
  std::unique_ptr<clang::CompilerInstance> compiler_;
  std::optional<Origins> origins_;
  std::unique_ptr<Action> action_;
  clang::CodeGenerator* generator_ = nullptr;
};

using Units = std::list<TranslationUnit>;

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_PARSE_TRANSLATION_UNIT_H_

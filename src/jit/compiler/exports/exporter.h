#ifndef HOTJIT_JIT_COMPILER_EXPORTS_EXPORTER_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_EXPORTER_H_

#include <clang/Frontend/CompilerInstance.h>

#include <string>
#include <vector>

#include "src/jit/compiler/exports/code_injector.h"
#include "src/jit/compiler/exports/export_table.h"
#include "src/jit/compiler/exports/lookup.h"
#include "src/jit/compiler/exports/wrappers.h"
#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

// Chooses the functions of one translation unit that the module exports, and adds their wrappers to
// its parse. The source must end in Trailer().
class Exporter {
 public:
  Exporter(const Job& job, const Unit& unit, clang::CompilerInstance& compiler,
           const Origins& origins, ExportTable& table);

  static std::string Trailer(Language language);
  const std::string& generated_text() const { return injector_.text(); }
  const Wrappers& wrappers() const { return wrappers_; }

 private:
  // The injector's first steps, in order. Clang parses what one has added before the next runs.
  void ProbeVariant();
  void NameInstantiations();
  void ChooseFunctions();

  std::vector<clang::NamedDecl*> Lookup(llvm::StringRef name) const {
    return LookUpName(compiler_.getSema(), name);
  }

  void ChooseInstantiation(const std::string& name, size_t index);
  void ChooseRequested(size_t index);
  void NoteTemplate(const std::string& name, const clang::FunctionTemplateDecl& declaration,
                    bool is_exported);

  void ChooseInferred();
  // Why a function that was not asked for by name is left out, if it is.
  std::string FindObstacle(const clang::FunctionDecl& function);
  void Offer(clang::FunctionDecl& function, const std::string& name, const std::string& callee);
  void Reject(const std::string& name, clang::SourceLocation location, const std::string& reason);
  void RememberNames(const clang::DeclContext& scope);

  const Job& job_;
  const Request& request_;
  const Unit& unit_;
  clang::CompilerInstance& compiler_;
  const Origins& origins_;
  ExportTable& table_;

  CodeInjector injector_;
  CalleeCheck callees_;
  Wrappers wrappers_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_EXPORTER_H_

#ifndef HOTJIT_JIT_COMPILER_EXPORTS_EXPORTER_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_EXPORTER_H_

#include <clang/Frontend/CompilerInstance.h>

#include <string>
#include <vector>

#include "src/jit/compiler/exports/code_injector.h"
#include "src/jit/compiler/exports/export_table.h"
#include "src/jit/compiler/exports/wrapper_writer.h"
#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

// Chooses the functions of one translation unit that the module exports, and adds their wrappers to
// its parse. The source must end in Trailer().
class Exporter {
 public:
  Exporter(const Request& request, clang::CompilerInstance& compiler, const Origins& origins,
           ExportTable& table);

  static std::string Trailer(Language language);
  const std::string& generated_text() const { return injector_.text(); }

 private:
  // The injector's three steps, in order. Clang parses what one has added before the next runs.
  void NameInstantiations();
  void ChooseFunctions();
  void WriteWrappers();

  std::vector<clang::NamedDecl*> Lookup(llvm::StringRef qualified_name) const;
  void ChooseRequested(size_t index);
  void ChooseInferred();
  void Offer(clang::FunctionDecl& function, const std::string& name, const std::string& callee);
  void Reject(const std::string& name, clang::SourceLocation location, const std::string& reason);
  void RememberNames(const clang::DeclContext& scope);

  const Request& request_;
  clang::CompilerInstance& compiler_;
  const Origins& origins_;
  ExportTable& table_;

  CodeInjector injector_;
  std::vector<Wrapped> wrapped_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_EXPORTER_H_

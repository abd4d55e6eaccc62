#ifndef HOTJIT_JIT_COMPILER_EXPORTER_H_
#define HOTJIT_JIT_COMPILER_EXPORTER_H_

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Token.h>

#include <map>
#include <string>
#include <vector>

#include "src/jit/compiler/export_table.h"
#include "src/jit/compiler/origins.h"
#include "src/jit/compiler/wrapper_writer.h"

namespace hotjit::compiler {

// Adds wrappers to a translation unit while it is being parsed, so that one parse serves both.
// The source ends in Trailer(); at each of its pragmas, Step() looks at the AST so far and hands
// the parser more code.
class Exporter {
 public:
  Exporter(const Request& request, clang::CompilerInstance& compiler, const Origins& origins,
           ExportTable& table);

  static std::string Trailer(Language language);
  const std::string& generated_text() const { return generated_text_; }

 private:
  class Pragma;

  void Step(clang::SourceLocation location);
  void NameInstantiations();
  void ChooseFunctions();
  void WriteWrappers();

  std::vector<clang::NamedDecl*> Lookup(llvm::StringRef qualified_name) const;
  void ChooseRequested(size_t index);
  void ChooseInferred();
  void Offer(clang::FunctionDecl& function, const std::string& name, const std::string& callee);
  void Reject(const std::string& name, clang::SourceLocation location, const std::string& reason);
  void RememberNames(const clang::DeclContext& scope);

  void Generate(const std::string& text);
  clang::SourceLocation AddTokens(const std::string& name, const std::string& text, bool is_ours);

  const Request& request_;
  clang::CompilerInstance& compiler_;
  const Origins& origins_;
  ExportTable& table_;

  int step_ = 0;
  clang::SourceLocation step_location_;
  std::vector<clang::Token> tokens_;
  std::vector<Wrapped> wrapped_;
  std::string generated_text_;
};

// Reports each requested name that no unit has, and moves the rest into `interface`.
void FinishExports(const Request& request, ExportTable table, Interface& interface, Report& report);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTER_H_

#ifndef HOTJIT_JIT_COMPILER_EXPORTS_CODE_INJECTOR_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_CODE_INJECTOR_H_

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Token.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "src/jit/request/request.h"

namespace hotjit::compiler {

// Adds code to a translation unit while it is being parsed, so that one parse serves for the source
// and for what is generated from its AST. The source ends in Trailer(). At each of its pragmas one
// step runs, and the parser then reads what that step has added. After an error, none runs.
class CodeInjector {
 public:
  CodeInjector(clang::CompilerInstance& compiler, std::vector<std::function<void()>> steps);
  CodeInjector(const CodeInjector&) = delete;
  CodeInjector& operator=(const CodeInjector&) = delete;
  ~CodeInjector();

  static std::string Trailer(Language language, int steps);

  // Adds hotjit's own code, to which the user's macros and warnings do not apply.
  void AddOurs(const std::string& text);
  // Adds text that the user gave. Macros and warnings apply, and diagnostics call it `name`.
  void AddUsers(const std::string& name, const std::string& text);

  // A name for the type in that code. Its own may be hidden, private or missing.
  std::string Alias(clang::QualType type);

  // Where the pragma of the running step stands.
  clang::SourceLocation location() const { return location_; }
  const std::string& text() const { return text_; }

 private:
  class Pragma;

  void RunStep(clang::SourceLocation location);
  void Add(const std::string& name, const std::string& text, bool is_ours);

  clang::CompilerInstance& compiler_;
  std::vector<std::function<void()>> steps_;
  std::unique_ptr<Pragma> pragma_;
  size_t next_step_ = 0;
  clang::SourceLocation location_;
  std::vector<clang::Token> tokens_;
  std::string text_;
  llvm::DenseMap<clang::QualType, std::string> aliases_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_CODE_INJECTOR_H_

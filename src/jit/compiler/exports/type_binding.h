#ifndef HOTJIT_JIT_COMPILER_EXPORTS_TYPE_BINDING_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_TYPE_BINDING_H_

#include <clang/AST/Decl.h>
#include <hotjit/signature.h>

#include <string>
#include <variant>

namespace hotjit::compiler {

struct Unbindable {
  clang::SourceLocation location;
  std::string reason;
  bool is_helper = false;  // it is meant for the source's own use
};

// Reads the signature of `function`, or says what keeps it from being called from outside.
std::variant<Signature, Unbindable> BindSignature(const clang::FunctionDecl& function,
                                                  const std::string& name);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_TYPE_BINDING_H_

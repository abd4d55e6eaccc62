#ifndef HOTJIT_JIT_COMPILER_EXPORTS_SIGNATURES_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_SIGNATURES_H_

#include <hotjit/signature.h>

#include <string>
#include <variant>
#include <vector>

#include "src/jit/compiler/exports/records.h"

namespace hotjit::compiler {

struct Unbindable {
  clang::SourceLocation location;
  std::string reason;
  bool is_helper = false;  // it is meant for the source's own use
};

struct Bound {
  Signature signature;
  std::vector<clang::QualType> returned_classes;  // whose methods its caller will want
};

// Reads the signature of `function`, or says what keeps it from being called from outside. For a
// method, `object` is the class that it is called on.
std::variant<Bound, Unbindable> BindSignature(const clang::FunctionDecl& function,
                                              const std::string& name, const Records& records,
                                              const Origins& origins, clang::QualType object = {});

// With only the names, spellings and defaults, which a template has too.
std::vector<Parameter> ListParameters(const clang::FunctionDecl& function);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_SIGNATURES_H_

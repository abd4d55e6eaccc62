#ifndef HOTJIT_JIT_COMPILER_EXPORTS_WRAPPER_WRITER_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_WRAPPER_WRITER_H_

#include <clang/AST/Decl.h>

#include <string>

#include "src/jit/compiler/exports/code_injector.h"
#include "src/runtime/interface.h"

namespace hotjit::compiler {

inline constexpr std::string_view kWrapperPrefix = "hotjit_wrapper_";

struct Wrapped {
  clang::FunctionDecl* function;
  std::string callee;  // an expression that names it
  Binding binding;
  clang::QualType object = {};  // for a method, the class that it is called on

  // The index in the signature of the function's first parameter.
  size_t first_parameter() const { return object.isNull() ? 0 : 1; }
};

// A Python caller may leave out an argument in the middle, which a C++ call cannot. So each default
// argument gets a helper that returns its one parameter, and the exporter gives that parameter the
// same default. To get the value, the wrapper calls the helper with no argument.
std::string DefaultHelperName(const Wrapped& wrapped, size_t parameter);
std::string WriteDefaultHelpers(const Wrapped& wrapped, CodeInjector& injector);

// A HotjitWrapper, in the language of the function.
std::string WriteWrapper(const Wrapped& wrapped, CodeInjector& injector);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_WRAPPER_WRITER_H_

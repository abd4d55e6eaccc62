#ifndef HOTJIT_JIT_COMPILER_EXPORTS_TENSOR_WRITES_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_TENSOR_WRITES_H_

#include <clang/AST/ASTConsumer.h>

#include <memory>

namespace hotjit::compiler {

// `x.data_ptr()` and `x->data` give a `void*`, whether the tensor is read or written, and the
// runtime must know which. This wraps `consumer`, and replaces each use that could write with a
// call of a twin that tells the runtime so.
std::unique_ptr<clang::ASTConsumer> MarkTensorWrites(std::unique_ptr<clang::ASTConsumer> consumer);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_TENSOR_WRITES_H_

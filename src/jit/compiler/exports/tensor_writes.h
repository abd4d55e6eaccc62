#ifndef HOTJIT_JIT_COMPILER_EXPORTS_TENSOR_WRITES_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_TENSOR_WRITES_H_

#include <clang/AST/ASTConsumer.h>

#include <memory>

namespace hotjit::compiler {

// `x.data_ptr()` and `x->data` are `void*`, whether a tensor is read or written. This wraps
// `consumer` so that each use says that it writes the tensor, unless it can only read.
std::unique_ptr<clang::ASTConsumer> MarkTensorWrites(std::unique_ptr<clang::ASTConsumer> consumer);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_TENSOR_WRITES_H_

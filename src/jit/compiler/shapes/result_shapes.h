#ifndef HOTJIT_JIT_COMPILER_SHAPES_RESULT_SHAPES_H_
#define HOTJIT_JIT_COMPILER_SHAPES_RESULT_SHAPES_H_

#include <clang/AST/Decl.h>
#include <hotjit/signature.h>

namespace hotjit::compiler {

// Reads the shapes of the tensors that `function` returns from its body. The parse must have
// ended, so that its templates have been instantiated.
ShapeRule ReadResultShapes(const clang::FunctionDecl& function, const Signature& signature);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SHAPES_RESULT_SHAPES_H_

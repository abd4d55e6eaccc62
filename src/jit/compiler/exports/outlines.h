#ifndef HOTJIT_JIT_COMPILER_EXPORTS_OUTLINES_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_OUTLINES_H_

#include <clang/AST/Decl.h>
#include <hotjit/signature.h>

#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

// What can be said of a type in a template's signature without instantiating anything, as
// Template::arguments describes.
Type OutlineOf(clang::QualType type, const clang::FunctionDecl& function, const Origins& origins);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_OUTLINES_H_

#ifndef HOTJIT_JIT_COMPILER_EXPORTS_TEMPLATES_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_TEMPLATES_H_

#include <clang/AST/DeclTemplate.h>
#include <hotjit/templates.h>

#include <string>

#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

// Fills in all that a caller needs to choose the template's arguments.
void DescribeTemplate(const clang::FunctionTemplateDecl& declaration, const Origins& origins,
                      Template& described);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_TEMPLATES_H_

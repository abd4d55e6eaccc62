// Which C++ types stand for a tensor's elements.
#ifndef HOTJIT_JIT_COMPILER_EXPORTS_NUMBER_TYPES_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_NUMBER_TYPES_H_

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <dlpack/dlpack.h>

#include <optional>
#include <string_view>

#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

// Unqualified. Empty if the type is no struct or class.
std::string_view RecordName(clang::QualType type);
const clang::ClassTemplateSpecializationDecl* AsSpecialization(clang::QualType type);

std::optional<DLDataType> DTypeOf(clang::QualType type, const clang::ASTContext& context);

// For a toolkit's float4, half2, dim3 and the like: the dtype of one member, with their number as
// its `lanes`.
std::optional<DLDataType> LanesOf(clang::QualType type, const Origins& origins);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_NUMBER_TYPES_H_

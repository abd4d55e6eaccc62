// Simple declarations of host headers, written out again from the AST for a slice.
#ifndef HOTJIT_JIT_COMPILER_SLICE_COPIES_H_
#define HOTJIT_JIT_COMPILER_SLICE_COPIES_H_

#include <clang/AST/Decl.h>

#include <string>

namespace hotjit::compiler {

// Whether it is a number or void, or a pointer to one or to a C struct that nothing defines.
bool IsSelfContained(clang::QualType type);

// For a typedef, an enumeration, an empty namespace, a C function or a using-declaration. All that
// it names must be declared already, but for the structs of self-contained types.
std::string WriteCopy(const clang::NamedDecl& declaration);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_COPIES_H_

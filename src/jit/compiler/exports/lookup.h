#ifndef HOTJIT_JIT_COMPILER_EXPORTS_LOOKUP_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_LOOKUP_H_

#include <clang/Sema/Sema.h>

#include <vector>

namespace hotjit::compiler {

// What a name means at global scope. For a name with template arguments, this returns the template.
std::vector<clang::NamedDecl*> LookUpName(clang::Sema& sema, llvm::StringRef qualified_name);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_LOOKUP_H_

#ifndef HOTJIT_JIT_COMPILER_EXPORTS_METHODS_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_METHODS_H_

#include <map>
#include <string>
#include <variant>

#include "src/jit/compiler/exports/export_table.h"
#include "src/jit/compiler/exports/records.h"

namespace hotjit::compiler {

// The public methods of a class and of its bases, by name, or why each cannot be called. It
// instantiates those of a template, and makes weak those that only another file may define.
std::map<std::string, std::variant<clang::CXXMethodDecl*, std::string>> PrepareMethods(
    clang::QualType type, clang::Sema& sema, const Origins& origins, clang::SourceLocation location,
    ExportTable& table);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_METHODS_H_

#ifndef HOTJIT_JIT_COMPILER_SLICE_LIBRARY_HEADERS_H_
#define HOTJIT_JIT_COMPILER_SLICE_LIBRARY_HEADERS_H_

#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/libraries/library.h"
#include "src/jit/compiler/parse/translation_unit.h"
#include "src/jit/compiler/slice/slice_rules.h"

namespace hotjit::compiler {

// Some of a package's `device_headers`, as the vendor's compiler is to read them: whole, but
// without their includes of the host's headers.
struct LibraryHeaders {
  std::string includes;  // the lines that a slice needs
  std::vector<NamedText> texts;
  std::set<std::string> names;  // their identifiers, but for the macros that they define
  std::set<std::string> standard_headers;
  std::set<std::string> toolkit_headers;
};

LibraryHeaders ReadLibraryHeaders(const TranslationUnit& unit, const SliceRules& rules,
                                  const Library& library, const std::set<std::string>& wanted);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_LIBRARY_HEADERS_H_

// The preprocessor directives of a slice, where they must differ from the source's.
#ifndef HOTJIT_JIT_COMPILER_SLICE_DIRECTIVE_REWRITES_H_
#define HOTJIT_JIT_COMPILER_SLICE_DIRECTIVE_REWRITES_H_

#include <optional>
#include <string>

#include "src/jit/compiler/parse/translation_unit.h"
#include "src/jit/compiler/slice/editor.h"

namespace hotjit::compiler {

// The unit's -D and -U flags.
std::string MacroFlagsAsSource(const TranslationUnit& unit);

struct HeaderName {
  std::optional<Header> header;  // nothing, if it is not found
  size_t last_token;
};

// Reads `"name"`, `<name>` or a library's `MACRO(name)` at `index` of the file at `path`.
std::optional<HeaderName> ReadHeaderName(const TranslationUnit& unit, const Editor& editor,
                                         size_t index, const std::string& path);

// The device compiler does not search the user's folders, and must get the host's answer.
void RewriteHasInclude(const TranslationUnit& unit, Editor& editor, size_t index,
                       const std::string& path);

// nvcc lets a macro stand for a #pragma, and a vendor's run-time compiler does not.
void RewritePragmaMacro(Editor& editor, size_t hash);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_DIRECTIVE_REWRITES_H_

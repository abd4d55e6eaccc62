// NVRTC has no __COUNTER__, and in any slice it would not count the host code's uses. So each use
// gets the value that it had in the host pass.
#ifndef HOTJIT_JIT_COMPILER_SLICE_COUNTER_H_
#define HOTJIT_JIT_COMPILER_SLICE_COUNTER_H_

#include <optional>
#include <string>

#include "src/jit/compiler/parse/translation_unit.h"
#include "src/jit/compiler/slice/editor.h"

namespace hotjit::compiler {

// Returns the reason if a use in this file cannot have its value.
std::optional<Problem> FixCounterValues(const TranslationUnit& unit, const std::string& path,
                                        Editor& editor);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_COUNTER_H_

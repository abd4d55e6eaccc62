#ifndef HOTJIT_JIT_COMPILER_DEVICE_DEVICE_WARNINGS_H_
#define HOTJIT_JIT_COMPILER_DEVICE_DEVICE_WARNINGS_H_

#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"
#include "src/jit/compiler/slice/slice.h"

namespace hotjit::compiler {

// Drops the warnings that a compiler of the whole source would not give: those in what hotjit added
// to the slice, and those about a name whose only uses were in the host code.
std::vector<Problem> WarningsOfTheSource(std::vector<Problem> warnings, const Slice& slice,
                                         const TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_DEVICE_WARNINGS_H_

#ifndef HOTJIT_JIT_COMPILER_BACKENDS_HIP_LAST_ERROR_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_HIP_LAST_ERROR_H_

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// Before ROCm 7, every successful call clears HIP's last error. This keeps the calls that hotjit
// adds from clearing one that the source has yet to read.
void PreserveHipError(TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_HIP_LAST_ERROR_H_

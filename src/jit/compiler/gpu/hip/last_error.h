#ifndef HOTJIT_JIT_COMPILER_GPU_HIP_LAST_ERROR_H_
#define HOTJIT_JIT_COMPILER_GPU_HIP_LAST_ERROR_H_

#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

// Before ROCm 7, keeps the calls that hotjit adds from clearing HIP's last error. It follows the
// other changes to the unit, and does nothing for another back end.
void PreserveHipError(TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_HIP_LAST_ERROR_H_

#ifndef HOTJIT_JIT_COMPILER_ASSEMBLER_INPUTS_H_
#define HOTJIT_JIT_COMPILER_ASSEMBLER_INPUTS_H_

#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

// Records the files that inline assembly reads with .incbin and .include. The assembler does not
// go through Clang's file system.
void RecordAssemblerInputs(const TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_ASSEMBLER_INPUTS_H_

#ifndef HOTJIT_JIT_COMPILER_DEVICE_INSTANTIATIONS_H_
#define HOTJIT_JIT_COMPILER_DEVICE_INSTANTIATIONS_H_

#include <string>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// Text to append to a slice of relocatable code. A slice has no explicit instantiations, but other
// sources may call the device functions that they define, so this states those again.
std::string WriteExplicitInstantiations(const TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_INSTANTIATIONS_H_

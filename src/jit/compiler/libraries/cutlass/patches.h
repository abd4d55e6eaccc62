// Undoes where a CUTLASS header differs under NVRTC from what nvcc and the host see.
#ifndef HOTJIT_JIT_COMPILER_LIBRARIES_CUTLASS_PATCHES_H_
#define HOTJIT_JIT_COMPILER_LIBRARIES_CUTLASS_PATCHES_H_

#include <string>
#include <vector>

#include "src/jit/compiler/libraries/library.h"

namespace hotjit::compiler {

// As Library::PatchHeader and Library::FindHiddenRanges.
std::vector<std::string> PatchCutlassHeader(std::string& text);
std::vector<TextRange> FindHiddenFromNvrtc(llvm::StringRef text);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LIBRARIES_CUTLASS_PATCHES_H_

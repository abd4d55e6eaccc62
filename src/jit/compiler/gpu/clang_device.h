#ifndef HOTJIT_JIT_COMPILER_GPU_CLANG_DEVICE_H_
#define HOTJIT_JIT_COMPILER_GPU_CLANG_DEVICE_H_

#include <string>
#include <vector>

#include "src/jit/compiler/gpu/device_code.h"
#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

// Compiles the whole source again, for the device. It reads host headers, so it builds what NVRTC
// cannot, but it is slower and its code is not nvcc's. Throws BuildStopped after an error.
DeviceCode CompileWithClang(const TranslationUnit& unit,
                            const std::vector<const clang::ValueDecl*>& entities,
                            const std::string& target);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_CLANG_DEVICE_H_

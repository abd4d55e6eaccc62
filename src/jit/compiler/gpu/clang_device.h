#ifndef HOTJIT_JIT_COMPILER_GPU_CLANG_DEVICE_H_
#define HOTJIT_JIT_COMPILER_GPU_CLANG_DEVICE_H_

#include <string>
#include <vector>

#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

enum class DeviceOutput : uint8_t { kAssembly, kObject };

// Runs Clang over the whole source again, for the device that `pass_flags` name. Throws
// BuildStopped after an error.
std::string RunDevicePass(const TranslationUnit& unit,
                          const std::vector<const clang::ValueDecl*>& entities,
                          const std::vector<std::string>& pass_flags, DeviceOutput output);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_CLANG_DEVICE_H_

// AMD's formats, as LLVM's AMDGPUUsage and ClangOffloadBundler pages describe them.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_HIP_CODE_OBJECT_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_HIP_CODE_OBJECT_H_

#include <map>
#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"

namespace hotjit::compiler {

// Reads the metadata note.
std::map<std::string, KernelCode> ReadKernels(const std::string& code_object);

// For each pointer in a code object that points to a function, the name of that function.
std::map<std::string, std::string> ReadFunctionPointers(const std::string& code_object);

// The container that the HIP runtime registers: Clang's offload bundle, uncompressed.
std::string MakeOffloadBundle(const std::vector<DeviceCode>& codes);

inline constexpr unsigned kCodeObjectAlignment = 4096;

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_HIP_CODE_OBJECT_H_

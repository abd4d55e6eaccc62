#ifndef HOTJIT_JIT_COMPILER_DEVICE_CODE_CACHE_H_
#define HOTJIT_JIT_COMPILER_DEVICE_CODE_CACHE_H_

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>

#include "src/jit/compiler/device/vendor_compiler.h"

namespace hotjit::compiler {

// Each takes device code from the cache, or has `make` make it while other processes wait. A
// failure is not kept. Any thread may call them.

// Keyed by the slice's tokens, and by their places only where those reach the code or a message.
DeviceCode FindOrCompile(const VendorJob& job, const Slice& slice,
                         llvm::function_ref<DeviceCode()> make);

// For a step whose result follows from `inputs` and the tools, such as assembling PTX.
DeviceCode FindOrAssemble(const Job& job, const std::string& target,
                          const std::vector<std::string>& inputs,
                          llvm::function_ref<DeviceCode()> make);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_CODE_CACHE_H_

#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_FATBIN_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_FATBIN_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"

namespace hotjit::compiler {

// The container that the CUDA runtime registers, uncompressed. NVIDIA does not document it, so the
// tests compare it byte for byte with the output of their `fatbinary`.
std::string MakeFatbin(const std::vector<DeviceCode>& codes);
// The same for PTX that the driver is to link with other such code.
std::string MakeRelocatableFatbin(const std::vector<DeviceCode>& codes);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_FATBIN_H_

// What the names in one source's device code mean for the others.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PROGRAM_SYMBOLS_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PROGRAM_SYMBOLS_H_

#include <optional>
#include <string>
#include <vector>

#include "src/jit/compiler/device/device_link.h"

namespace hotjit::compiler {

// Renames the private symbols of each source's PTX whose names another source has too. The runtime
// finds kernels and variables by name, and the linker merges sections by name. Throws BuildStopped
// if two sources define one symbol, which nvJitLink would let pass.
void SettleSymbols(std::vector<CompiledHalf>& halves, Report& report);

// Link-time optimisation renames private symbols as it likes. Returns a kernel or variable that may
// no longer have the name under which host code registers it.
std::optional<std::string> FindLostEntity(const std::vector<CompiledHalf>& halves,
                                          const DeviceCode& linked);

// For sources that are not linked. NVRTC then takes an extern variable for a private one, with only
// a warning. These are the ones that device code uses.
std::vector<DeviceImport> FindCopiesOfVariables(const CompiledHalf& compiled);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PROGRAM_SYMBOLS_H_

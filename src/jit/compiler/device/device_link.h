// The stage "device link": from the device code of all sources to objects for the linker.
#ifndef HOTJIT_JIT_COMPILER_DEVICE_DEVICE_LINK_H_
#define HOTJIT_JIT_COMPILER_DEVICE_DEVICE_LINK_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_stage.h"

namespace hotjit::compiler {

// Checks each source's code against its host half, packs it into a fat binary, and returns an
// object file for each, which defines what the source's registration code refers to. Relocatable
// code is first linked into one program, whose codes then replace each source's own.
std::vector<std::string> LinkDeviceCode(Session& session, std::vector<CompiledHalf>& halves);

// Fills in the device compiler, the kernels, and where in the linked `library` their code lies.
void DescribeDeviceCode(const std::vector<CompiledHalf>& halves, const std::string& library,
                        Description& description);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_DEVICE_LINK_H_

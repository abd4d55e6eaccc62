// libcudadevrt.a, which has the launches and the runtime's functions for device code.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_DEVICE_RUNTIME_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_DEVICE_RUNTIME_H_

#include <llvm/ADT/StringRef.h>

#include <string>

#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

bool CallsDeviceRuntime(llvm::StringRef ptx);

// The archive, which becomes an input of the build. Null if the toolkit lacks it.
const std::string* ReadDeviceRuntime(Session& session);

// Its relocatable device code. Throws std::runtime_error if it has none.
std::string FatbinOfDeviceRuntime(const std::string& archive);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_DEVICE_RUNTIME_H_

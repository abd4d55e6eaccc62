#ifndef HOTJIT_JIT_COMPILER_GPU_HOST_CODE_H_
#define HOTJIT_JIT_COMPILER_GPU_HOST_CODE_H_

#include <vector>

#include "src/jit/compiler/gpu/host_only.h"
#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

// The tokens of the user's host-only declarations. Device code is found by subtracting these and
// not by following calls from kernels, since the host pass never sees __CUDA_ARCH__ branches.
std::vector<Cut> FindHostCode(const TranslationUnit& unit, HostOnly& host_only);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_HOST_CODE_H_

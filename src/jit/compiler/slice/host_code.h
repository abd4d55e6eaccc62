#ifndef HOTJIT_JIT_COMPILER_SLICE_HOST_CODE_H_
#define HOTJIT_JIT_COMPILER_SLICE_HOST_CODE_H_

#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"
#include "src/jit/compiler/slice/host_only.h"

namespace hotjit::compiler {

// The tokens of the user's host-only declarations. Device code is found by subtracting these and
// not by following calls from kernels, since the host pass never sees __CUDA_ARCH__ branches.
std::vector<Cut> FindHostCode(const TranslationUnit& unit, HostOnly& host_only);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_HOST_CODE_H_

#ifndef HOTJIT_JIT_REQUEST_TOOLKITS_ROCM_TOOLKIT_H_
#define HOTJIT_JIT_REQUEST_TOOLKITS_ROCM_TOOLKIT_H_

#include <string>
#include <vector>

#include "src/jit/request/toolkits/toolchain.h"

namespace hotjit {

// The first complete set among HOTJIT_ROCM_HOME, AMD's wheels, conda and the system. Throws
// CompileError with what each one lacks.
GpuToolkit FindRocmToolkit(const std::vector<std::string>& package_directories);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_TOOLKITS_ROCM_TOOLKIT_H_

#ifndef HOTJIT_JIT_REQUEST_TOOLKITS_CUDA_TOOLKIT_H_
#define HOTJIT_JIT_REQUEST_TOOLKITS_CUDA_TOOLKIT_H_

#include <string>
#include <vector>

#include "src/jit/request/toolkits/toolchain.h"

namespace hotjit {

// HOTJIT_CUDA_HOME, or the first complete set among NVIDIA's wheels, conda and the system. It
// prefers one that the driver can run, and among those one of release 13.1 or later. Throws
// CompileError with what each one lacks.
GpuToolkit FindCudaToolkit(const std::vector<std::string>& package_directories);

// The library folders of NVIDIA's wheels, complete or not.
std::vector<std::string> NvidiaWheelLibraries(const std::vector<std::string>& package_directories);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_TOOLKITS_CUDA_TOOLKIT_H_

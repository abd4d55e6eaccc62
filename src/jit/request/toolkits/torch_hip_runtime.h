#ifndef HOTJIT_JIT_REQUEST_TOOLKITS_TORCH_HIP_RUNTIME_H_
#define HOTJIT_JIT_REQUEST_TOOLKITS_TORCH_HIP_RUNTIME_H_

#include <string>
#include <vector>

namespace hotjit {

// torch for ROCm carries its own HIP runtime, and a second copy would know neither its streams nor
// its memory. If such a torch is loaded or installed, this makes its copy answer to `soname`,
// before or after torch's import. Throws LoadRefused if torch has loaded one of another major
// release.
void ShareTorchsHipRuntime(const std::string& soname,
                           const std::vector<std::string>& package_directories);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_TOOLKITS_TORCH_HIP_RUNTIME_H_

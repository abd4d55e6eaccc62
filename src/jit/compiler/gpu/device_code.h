#ifndef HOTJIT_JIT_COMPILER_GPU_DEVICE_CODE_H_
#define HOTJIT_JIT_COMPILER_GPU_DEVICE_CODE_H_

#include <string>
#include <vector>

namespace hotjit::compiler {

// What a device compiler made of one source, for one target.
struct DeviceCode {
  bool succeeded = false;
  std::string log;
  std::string target;
  std::string image;                 // a cubin, or PTX
  std::vector<std::string> symbols;  // one for each kernel and variable that the host registers

  bool is_ptx() const { return target.starts_with("compute_"); }
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_DEVICE_CODE_H_

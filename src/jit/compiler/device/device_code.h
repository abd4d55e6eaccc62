#ifndef HOTJIT_JIT_COMPILER_DEVICE_DEVICE_CODE_H_
#define HOTJIT_JIT_COMPILER_DEVICE_DEVICE_CODE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "src/support/fields.h"

namespace hotjit::compiler {

// What the device compiler recorded of a kernel.
struct KernelCode {
  std::vector<uint64_t> parameter_sizes;
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;
  uint32_t spill_bytes = 0;
  uint32_t local_bytes = 0;
};
HOTJIT_FIELDS(KernelCode, parameter_sizes, registers, shared_bytes, spill_bytes, local_bytes)

struct DeviceTarget {
  std::string name;  // of the code: "sm_86", "compute_80", "lto_80" or "gfx942"
  // What the source is compiled for, which decides its macros and features. For CUDA, this is a
  // "compute_" name, and may be older than the code.
  std::string arch;
  bool is_optional = false;  // as in Request::optional_targets
  bool wants_lines = false;  // the code is made only to find the source line of an error
};
HOTJIT_FIELDS(DeviceTarget, name, arch, is_optional, wants_lines)

// What a device compiler made of one source, for one target.
struct DeviceCode {
  bool succeeded = false;
  std::string log;
  std::string target;
  std::string image;                 // a cubin, PTX, LTO-IR or a code object
  std::vector<std::string> symbols;  // one for each kernel and variable that the host registers
  std::map<std::string, KernelCode> kernels;  // by symbol; PTX has none
  std::string ptx = {};                       // what a cubin was assembled from
  bool is_past_front_end = false;  // for a failure: it was the assembler's or the linker's
  bool was_cached = false;

  bool is_ptx() const { return target.starts_with("compute_"); }
  // The input of link-time optimisation.
  bool is_lto_ir() const { return target.starts_with("lto_"); }
};
HOTJIT_FIELDS(DeviceCode, succeeded, log, target, image, symbols, kernels, ptx, is_past_front_end,
              was_cached)

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_DEVICE_CODE_H_

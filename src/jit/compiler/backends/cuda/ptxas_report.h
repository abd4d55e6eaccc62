#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTXAS_REPORT_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTXAS_REPORT_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"

namespace hotjit::compiler {

// Adds the flag that makes the assembler report on each kernel. Returns whether the user had.
bool AskForPtxasReport(std::vector<std::string>& flags);

// Fills in the kernels of `code` from its cubin and from the report in its log.
void DescribeKernels(DeviceCode& code, bool keep_report);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PTXAS_REPORT_H_

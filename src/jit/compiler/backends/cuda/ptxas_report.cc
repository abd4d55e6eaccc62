#include "src/jit/compiler/backends/cuda/ptxas_report.h"

#include <llvm/ADT/StringExtras.h>

#include "src/jit/compiler/backends/cuda/cubin.h"
#include "src/jit/compiler/device/log_places.h"
#include "src/jit/request/request.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

constexpr int kFirstTargetWithReserve = 90;
constexpr uint32_t kReservedSharedBytes = 1024;

void ReadNumberBefore(llvm::StringRef unit, llvm::StringRef line, uint32_t& number) {
  if (line.contains(unit)) number = ToNumber(line.split(unit).first.rsplit(' ').second);
}

}  // namespace

bool AskForPtxasReport(std::vector<std::string>& flags) {
  const bool was_asked = std::ranges::any_of(flags, [](const std::string& flag) {
    return IsOneOf(flag, {"--ptxas-options=-v", "--ptxas-options=--verbose"});
  });
  if (!was_asked) flags.emplace_back("--ptxas-options=-v");
  return was_asked;
}

void DescribeKernels(DeviceCode& code, bool keep_report) {
  if (code.succeeded && !code.is_ptx() && !code.is_lto_ir())
    code.kernels = Cubin(code.image).Kernels();
  KernelCode other_function;
  KernelCode* subject = &other_function;
  std::string rest_of_log;
  for (const llvm::StringRef line : llvm::split(code.log, '\n')) {
    const bool is_report =
        StartsWithAny(line, {"ptxas info", "info    :"}) || line.contains(" bytes stack frame, ");
    if (!is_report) {
      rest_of_log += line.str() + "\n";
      continue;
    }
    if (const llvm::StringRef name = line.split("Function properties for ").second; !name.empty()) {
      const auto kernel = code.kernels.find(name.trim("':").str());
      subject = kernel == code.kernels.end() ? &other_function : &kernel->second;
    }
    ReadNumberBefore(" registers", line, subject->registers);
    ReadNumberBefore(" bytes smem", line, subject->shared_bytes);
    // The linker's line comes last. Its figure includes what the system reserves in each block.
    if (line.contains(" bytes lmem") && NumberOfCudaTarget(code.target) >= kFirstTargetWithReserve)
      subject->shared_bytes -= std::min(subject->shared_bytes, kReservedSharedBytes);
    // The later figures, where there are any, include the functions that it calls.
    for (const char* unit : {" bytes stack frame", " bytes cumulative stack size", " stack,"})
      ReadNumberBefore(unit, line, subject->local_bytes);
    ReadNumberBefore(" bytes spill stores", line, subject->spill_bytes);
  }
  if (!keep_report) code.log = llvm::StringRef(rest_of_log).trim().empty() ? "" : rest_of_log;
}

}  // namespace hotjit::compiler

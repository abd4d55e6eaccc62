#ifndef HOTJIT_JIT_COMPILER_DEVICE_CLANG_COMPILER_H_
#define HOTJIT_JIT_COMPILER_DEVICE_CLANG_COMPILER_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_compiler.h"

namespace hotjit::compiler {

// Clang's device back end. It reads the whole source again, host headers and all, so it builds what
// a vendor's compiler cannot, but it is slower. Each vendor turns its output into machine code.
class ClangCompiler : public DeviceCompiler {
 public:
  const char* name() const final { return "clang"; }
  std::future<DeviceCode> Start(const DeviceHalf& half, const DeviceTarget& target) const final;
  std::optional<Problem> ReportErrors(const DeviceCode& code, const DeviceHalf& half) const final;

 protected:
  enum class Output : uint8_t { kAssembly, kObject };

  // Both throw BuildStopped after an error. Compile calls RunDevicePass with the target's flags.
  virtual DeviceCode Compile(const DeviceHalf& half, const DeviceTarget& target) const = 0;
  static std::string RunDevicePass(const DeviceHalf& half,
                                   const std::vector<std::string>& pass_flags, Output output);
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_CLANG_COMPILER_H_

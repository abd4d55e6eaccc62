#ifndef HOTJIT_JIT_COMPILER_DEVICE_CLANG_COMPILER_H_
#define HOTJIT_JIT_COMPILER_DEVICE_CLANG_COMPILER_H_

#include <string>

#include "src/jit/compiler/device/device_compiler.h"
#include "src/jit/compiler/device/device_pass.h"

namespace hotjit::compiler {

// Clang's device back end. It reads the whole source again, host headers and all, so it builds what
// a vendor's compiler cannot, but it is slower. Each vendor turns its output into machine code.
class ClangCompiler : public DeviceCompiler {
 public:
  const char* name() const final { return "clang"; }
  std::future<DeviceCode> Start(const DeviceHalf& half, const DeviceTarget& target) const final;
  std::optional<Problem> ReportErrors(const DeviceCode& code, const DeviceHalf& half) const final;

  // Begins the pass for the request's first target, before the host pass. See DeviceHalf.
  std::shared_ptr<DevicePass> StartEarly(const Session& session, const UnitSource& source) const;

 protected:
  // All of these throw BuildStopped after an error.
  virtual DevicePass::Settings Configure(Session& session, const DeviceTarget& target) const = 0;
  virtual DeviceCode Assemble(Session& session, const DeviceTarget& target,
                              std::string output) const = 0;
  // The errors of code that did not assemble.
  virtual std::vector<Problem> ReadErrors(const DeviceCode& code,
                                          const DeviceHalf& /*half*/) const {
    return {DescribeFailure(code)};
  }
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_CLANG_COMPILER_H_

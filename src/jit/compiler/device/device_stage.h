// The stage "device code": from one source's device half to code for each target.
#ifndef HOTJIT_JIT_COMPILER_DEVICE_DEVICE_STAGE_H_
#define HOTJIT_JIT_COMPILER_DEVICE_DEVICE_STAGE_H_

#include <future>
#include <string>
#include <vector>

#include "src/jit/compiler/device/device_compiler.h"
#include "src/jit/compiler/device/targets.h"

namespace hotjit::compiler {

struct PendingDeviceCode {
  DeviceHalf half;
  TargetPlan plan;
  const DeviceCompiler* compiler;
  std::string fallback_reason;
  std::vector<std::future<DeviceCode>> results;  // one for each of the plan's targets
};

struct CompiledHalf {
  DeviceHalf half;
  std::string compiler;           // the name of the one that made the code
  std::string fallback_reason;    // why it was not the vendor's, unless the request chose so
  std::vector<DeviceCode> codes;  // one for each target
};

// Throws BuildStopped if the request names another vendor's compiler.
void CheckChoiceOfCompiler(Session& session);
// Whether the vendor's compiler gets the first try, and so whether a slice is needed.
bool TriesVendorCompiler(const Request& request);

// If the source will probably need Clang's device back end, starts that beside the host pass.
std::shared_ptr<DevicePass> StartLikelyFallback(const Session& session, const UnitSource& source);

// Starts the vendor's compiler on other threads, one for each target.
PendingDeviceCode StartDeviceCode(Session& session, DeviceHalf half);
// Waits for it, and gives Clang what it could not build. Throws BuildStopped after an error.
CompiledHalf FinishDeviceCode(Session& session, PendingDeviceCode pending);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_DEVICE_STAGE_H_

#ifndef HOTJIT_JIT_COMPILER_DEVICE_TARGETS_H_
#define HOTJIT_JIT_COMPILER_DEVICE_TARGETS_H_

#include <llvm/ADT/STLFunctionalExtras.h>

#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"
#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// The compilations that it takes to get code for all of the request's targets.
struct TargetPlan {
  std::vector<DeviceTarget> targets;
  // Further targets, whose code is an intermediate step of one of those, as PTX is of a cubin.
  std::set<std::string> by_products;
};

// The targets that the module gets code for. Both throw BuildStopped for one that the toolkit
// cannot compile for.
std::vector<DeviceTarget> ResolveTargets(Session& session);
TargetPlan PlanTargets(Session& session);

// Runs `work`. If it throws BuildStopped and the target is optional, its error becomes a warning.
void AttemptTarget(const std::string& target, bool is_optional, Report& report,
                   llvm::function_ref<void()> work);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_TARGETS_H_

#include "src/jit/compiler/device/targets.h"

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/backends/linker.h"
#include "src/jit/compiler/device/vendor_compiler.h"

namespace hotjit::compiler {
namespace {

// Relocatable code is assembled when it is linked, so one compilation may serve several targets.
TargetPlan PlanInputsOfLink(const Job& job, const std::vector<DeviceTarget>& all) {
  TargetPlan plan;
  for (const DeviceTarget& target : all) {
    DeviceTarget input = BackendOf(job).linker->InputFor(job.request, target);
    const auto planned = std::ranges::find(plan.targets, input.name, &DeviceTarget::name);
    if (planned == plan.targets.end()) {
      plan.targets.push_back(std::move(input));
    } else {
      planned->is_optional &= input.is_optional;
    }
  }
  return plan;
}

}  // namespace

std::vector<DeviceTarget> ResolveTargets(Session& session) {
  const Job& job = session.job;
  std::vector<DeviceTarget> all;
  for (const std::string& wanted : job.request.targets) {
    const bool is_optional = llvm::is_contained(job.request.optional_targets, wanted);
    AttemptTarget(wanted, is_optional, session.report, [&] {
      DeviceTarget target =
          BackendOf(job).vendor_compiler.ResolveTarget(job, wanted, session.report);
      target.is_optional = is_optional;
      if (std::ranges::count(all, target.name, &DeviceTarget::name) == 0)
        all.push_back(std::move(target));
    });
  }
  return all;
}

TargetPlan PlanTargets(Session& session) {
  const std::vector<DeviceTarget> all = ResolveTargets(session);
  if (session.job.request.switches.relocatable) return PlanInputsOfLink(session.job, all);
  TargetPlan plan;
  for (const DeviceTarget& target : all) {
    const auto produces_it = [&](const DeviceTarget& other) {
      return other.name != target.name && other.arch == target.name &&
             (target.is_optional || !other.is_optional);
    };
    if (llvm::any_of(all, produces_it)) {
      plan.by_products.insert(target.name);
    } else {
      plan.targets.push_back(target);
    }
  }
  return plan;
}

void AttemptTarget(const std::string& target, bool is_optional, Report& report,
                   llvm::function_ref<void()> work) {
  if (!is_optional) return work();
  const Report before = report;
  try {
    work();
  } catch (const BuildStopped&) {
    const std::string reason = report.first_error();
    report = before;
    report.AddWarning(
        {{}, "the module has no code for " + target + ", which its flags only imply: " + reason});
  }
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/device/device_stage.h"

#include <variant>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/device/clang_compiler.h"
#include "src/jit/compiler/device/vendor_compiler.h"

namespace hotjit::compiler {
namespace {

PendingDeviceCode StartWith(const DeviceCompiler& compiler, DeviceHalf half, TargetPlan plan) {
  PendingDeviceCode pending{std::move(half), std::move(plan), &compiler, "", {}};
  for (const DeviceTarget& target : pending.plan.targets) {
    pending.results.push_back(compiler.Start(pending.half, target));
    pending.half.early_pass = nullptr;
  }
  return pending;
}

// Throws BuildStopped if the request insists on the vendor's compiler.
PendingDeviceCode FallBack(Session& session, const Problem& obstacle, DeviceHalf half,
                           TargetPlan plan) {
  if (session.job.request.device_compiler != "auto") session.report.Fail(obstacle);
  PendingDeviceCode pending =
      StartWith(BackendOf(session.job).clang_compiler, std::move(half), std::move(plan));
  pending.fallback_reason =
      obstacle.place.file + ":" + std::to_string(obstacle.place.line) + ": " + obstacle.text;
  return pending;
}

// Throws BuildStopped if the compiler has reported an error, or the targets disagree.
void LogAndCheck(const DeviceCode& code, const std::vector<DeviceCode>& earlier, Report& report) {
  if (earlier.empty() || code.log != earlier.back().log) report.AddToLog(code.log);
  report.StopOnErrors();
  if (!earlier.empty() && code.symbols != earlier[0].symbols) {
    report.Fail({{},
                 "kernels have different names for " + earlier[0].target + " and " + code.target +
                     ": a kernel's signature must not depend on the target"});
  }
}

// The code for every target, or the reason to try another compiler.
std::variant<std::vector<DeviceCode>, Problem> Collect(PendingDeviceCode& pending, Report& report) {
  std::vector<DeviceCode> codes;
  std::set<std::string> by_products = pending.plan.by_products;
  std::optional<Problem> obstacle;
  for (size_t i = 0; i < pending.results.size(); ++i) {
    const DeviceTarget& target = pending.plan.targets[i];
    AttemptTarget(target.name, target.is_optional, report, [&] {
      DeviceCode code = pending.results[i].get();
      obstacle = pending.compiler->ReportErrors(code, pending.half);
      if (obstacle) return;
      LogAndCheck(code, codes, report);
      if (by_products.erase(target.arch) > 0) {
        codes.push_back({true, "", target.arch, code.ptx, code.symbols, {}});
      }
      codes.push_back(std::move(code));
    });
    if (obstacle) return *obstacle;
  }
  return codes;
}

}  // namespace

void CheckChoiceOfCompiler(Session& session) {
  const GpuBackend& backend = BackendOf(session.job);
  const std::string& choice = session.job.request.device_compiler;
  if (choice != "auto" && choice != backend.vendor_compiler.name() &&
      choice != backend.clang_compiler.name()) {
    session.report.Fail(
        {{}, choice + " cannot compile for the " + backend.names.runtime + " backend"});
  }
}

bool TriesVendorCompiler(const Request& request) { return request.device_compiler != "clang"; }

std::shared_ptr<DevicePass> StartLikelyFallback(const Session& session, const UnitSource& source) {
  if (!source.is_gpu()) return nullptr;
  const GpuBackend& backend = BackendOf(session.job);
  const std::string& choice = session.job.request.device_compiler;
  const bool is_likely = choice == "auto" ? HasAnyPart(source.text, backend.names.fallback_signs)
                                          : choice == backend.clang_compiler.name();
  return is_likely ? backend.clang_compiler.StartEarly(session, source) : nullptr;
}

PendingDeviceCode StartDeviceCode(Session& session, DeviceHalf half) {
  const GpuBackend& backend = BackendOf(session.job);
  TargetPlan plan = PlanTargets(session);
  if (half.slice == nullptr)
    return StartWith(backend.clang_compiler, std::move(half), std::move(plan));
  if (const std::optional<Problem> obstacle = half.slice->obstacle) {
    return FallBack(session, *obstacle, std::move(half), std::move(plan));
  }
  return StartWith(backend.vendor_compiler, std::move(half), std::move(plan));
}

CompiledHalf FinishDeviceCode(Session& session, PendingDeviceCode pending) {
  auto outcome = Collect(pending, session.report);
  if (const auto* obstacle = std::get_if<Problem>(&outcome)) {
    const Problem first = *obstacle;
    pending = FallBack(session, first, std::move(pending.half), std::move(pending.plan));
    try {
      outcome = Collect(pending, session.report);
    } catch (const BuildStopped&) {
      // It comes after Clang's errors, since it may be the slice's fault.
      session.report.AddWarning({first.place, "the first compiler stopped here: " + first.text});
      throw;
    }
  }
  auto codes = std::get<std::vector<DeviceCode>>(std::move(outcome));
  for (const DeviceCode& code : codes) {
    if (code.was_cached)
      session.reused.push_back(pending.half.unit->unit().name() + ": " + code.target);
  }
  return {std::move(pending.half), pending.compiler->name(), std::move(pending.fallback_reason),
          std::move(codes)};
}

}  // namespace hotjit::compiler

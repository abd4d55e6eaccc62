#include "src/jit/compiler/device/clang_compiler.h"

#include "src/jit/compiler/device/targets.h"
#include "src/jit/compiler/slice/layout_checks.h"

namespace hotjit::compiler {

std::shared_ptr<DevicePass> ClangCompiler::StartEarly(const Session& session,
                                                      const UnitSource& source) const {
  return std::make_shared<DevicePass>(session, source, [this](Session& own) {
    const TargetPlan plan = PlanTargets(own);
    if (plan.targets.empty()) throw BuildStopped();
    own.report = {};  // the build's own thread gives the plan's warnings
    return Configure(own, plan.targets[0]);
  });
}

std::future<DeviceCode> ClangCompiler::Start(const DeviceHalf& half,
                                             const DeviceTarget& target) const {
  const TranslationUnit& unit = *half.unit;
  std::shared_ptr<DevicePass> pass = half.early_pass;
  if (pass == nullptr) {
    pass = std::make_shared<DevicePass>(
        unit.session(), unit.source(),
        [this, target](Session& own) { return Configure(own, target); });
  }
  pass->SetEnding(unit.exported_instantiations() +
                  WriteLayoutChecks(half.entities, [&](const clang::RecordDecl& record) {
                    return unit.origins().IsUser(record.getLocation());
                  }));
  // The rest uses the session, so it waits for the build's own thread.
  return std::async(std::launch::deferred, [this, half, target, pass] {
    Session& session = half.unit->session();
    DeviceCode code = Assemble(session, target, pass->Finish(session));
    for (const DeviceEntity& entity : half.entities) code.symbols.push_back(entity.clang_symbol);
    return code;
  });
}

std::optional<Problem> ClangCompiler::ReportErrors(const DeviceCode& code,
                                                   const DeviceHalf& half) const {
  if (code.succeeded) return std::nullopt;
  for (const Problem& error : ReadErrors(code, half)) half.unit->session().report.AddError(error);
  throw BuildStopped();
}

}  // namespace hotjit::compiler

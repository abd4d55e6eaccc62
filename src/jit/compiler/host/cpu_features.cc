#include "src/jit/compiler/host/cpu_features.h"

#include <clang/Basic/TargetInfo.h>

#include <set>

#include "src/jit/compiler/frontend/driver.h"

namespace hotjit::compiler {

std::vector<std::string> ListCpuFeatures(const Session& session) {
  const Job& job = session.job;
  std::set<Language> languages;
  for (const Unit& unit : job.request.units) languages.insert(unit.language);
  std::set<std::string> features;
  for (const Language language : languages) {
    HostFlags flags = {FlagsFor(job, language).code, {}, {}, {}};
    if (llvm::none_of(flags.code, [](llvm::StringRef flag) { return flag.starts_with("-m"); }))
      continue;
    // The build has already recorded and reported all that comes of these flags.
    cache::InputRecorder recorder(job.toolchain.environment);
    Report report = session.report;
    const auto invocation = MakeInvocation(job, language, flags, "/dev/null", recorder, report);
    clang::DiagnosticOptions options;
    clang::IgnoringDiagConsumer ignored;
    clang::DiagnosticsEngine engine(clang::DiagnosticIDs::create(), options, &ignored, false);
    // This adds the features that the others, and the named CPU, imply.
    const llvm::IntrusiveRefCntPtr<clang::TargetInfo> target(
        clang::TargetInfo::CreateTargetInfo(engine, invocation->getTargetOpts()));
    for (const auto& [name, is_on] : invocation->getTargetOpts().FeatureMap) {
      if (is_on) features.insert(name.str());
    }
  }
  return {features.begin(), features.end()};
}

}  // namespace hotjit::compiler

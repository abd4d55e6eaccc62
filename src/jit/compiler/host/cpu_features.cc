#include "src/jit/compiler/host/cpu_features.h"

#include <clang/Basic/TargetInfo.h>

#include <set>

#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/gcc/tuning_flags.h"

namespace hotjit::compiler {

std::vector<std::string> ListCpuFeatures(const Session& session) {
  const Job& job = session.job;
  std::set<const HostFlags*> in_use;
  for (const Unit& unit : job.request.units)
    in_use.insert(unit.language == Language::kGpu ? &job.request.gpu_host_flags
                                                  : &job.request.cpp_flags);
  std::set<std::string> features;
  for (const HostFlags* given : in_use) {
    HostFlags flags = {RespellForClang(given->code), {}, {}, {}};
    std::erase_if(flags.code,
                  [](llvm::StringRef flag) { return !flag.starts_with("-m") || flag == "-mllvm"; });
    if (flags.code.empty()) continue;
    // The build has already recorded and reported all that comes of these flags.
    cache::InputRecorder recorder(job.toolchain.environment);
    Report report = session.report;
    const auto invocation =
        MakeInvocation(job, Language::kCpp, flags, "/dev/null", recorder, report);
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

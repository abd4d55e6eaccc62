#include "src/jit/compiler/headers/preprocess.h"

#include <clang/Frontend/CompilerInstance.h>

#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/headers/precompile.h"

namespace hotjit::compiler {

cache::Inputs RunQuietly(clang::FrontendAction& action, const Job& job, const HostFlags& flags,
                         const std::string& text) {
  const std::string path = kVirtualDirectory + "/headers.cc";
  cache::InputRecorder recorder(job.toolchain.environment);
  Report report;
  clang::IgnoringDiagConsumer ignored;
  clang::CompilerInstance compiler(
      MakeInvocation(job, Language::kCpp, flags, path, recorder, report));
  UsePrelude(compiler, job, nullptr, recorder, {{path, text}});
  compiler.createDiagnostics(&ignored, /*ShouldOwnClient=*/false);
  compiler.ExecuteAction(action);
  return recorder.Finish();
}

}  // namespace hotjit::compiler

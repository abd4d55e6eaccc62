#include "src/jit/compiler/gpu/clang_device.h"

#include <clang/CodeGen/CodeGenAction.h>

#include "src/jit/compiler/driver.h"
#include "src/jit/compiler/gpu/backend.h"
#include "src/jit/compiler/gpu/cuda/loose_syntax.h"
#include "src/jit/compiler/gpu/layout_checks.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

template <class EmitAction>
class DevicePass : public EmitAction {
 public:
  explicit DevicePass(const TranslationUnit& unit) : unit_(unit) {}

 protected:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    GpuBackend::Of(unit_.session().job)
        .PoseAsVendorCompiler(compiler.getPreprocessor(), unit_.origins());
    return EmitAction::BeginSourceFileAction(compiler);
  }

 private:
  const TranslationUnit& unit_;
};

}  // namespace

std::string RunDevicePass(const TranslationUnit& unit,
                          const std::vector<const clang::ValueDecl*>& entities,
                          const std::vector<std::string>& pass_flags, DeviceOutput output) {
  Session& session = unit.session();
  HostFlags flags = unit.flags();
  const std::vector<std::string> prelude = PreludeHeaders(session.job, unit.unit());
  flags.forced_includes.insert(flags.forced_includes.begin(), prelude.begin(), prelude.end());
  const std::string text = std::string(unit.user_text()) +
                           WriteLayoutChecks(entities, [&](const clang::RecordDecl& record) {
                             return unit.origins().IsUser(record.getLocation());
                           });
  // The host's -O, -g and floating-point flags do not apply to device code.
  std::vector<std::string> arguments = {
      "--cuda-device-only", "-S", "-O3", "-g0", "-fno-fast-math", "-fno-math-errno", "-fno-openmp"};
  // The host pass has given the warnings of all but the device's functions.
  const auto is_fatal = [](const std::string& flag) { return flag.starts_with("-Werror"); };
  const Request& request = session.job.request;
  if (!request.has_fatal_warnings && llvm::none_of(request.device_flags, is_fatal))
    arguments.emplace_back("-w");
  Append(arguments, pass_flags);

  DiagnosticCollector collector(session.report);
  llvm::SmallString<0> code;
  clang::CompilerInstance compiler(MakeInvocation(session.job, Language::kGpu, flags, unit.path(),
                                                  session.recorder, session.report, arguments));
  compiler.getDiagnosticOpts().ShowCarets = false;
  compiler.setVirtualFileSystem(
      MakeFileSystem(session.recorder, {{unit.path(), text}}, {}, TightenSyntax));
  compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
  compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(code));
  std::unique_ptr<clang::FrontendAction> action;
  if (output == DeviceOutput::kObject) {
    action = std::make_unique<DevicePass<clang::EmitObjAction>>(unit);
  } else {
    action = std::make_unique<DevicePass<clang::EmitAssemblyAction>>(unit);
  }
  compiler.ExecuteAction(*action);
  collector.Flush();
  session.report.StopOnErrors();
  return code.str().str();
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/device/clang_compiler.h"

#include <clang/CodeGen/CodeGenAction.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/frontend/loose_syntax.h"
#include "src/jit/compiler/headers/recipe.h"
#include "src/jit/compiler/slice/layout_checks.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

template <class EmitAction>
class DevicePass : public EmitAction {
 public:
  explicit DevicePass(const TranslationUnit& unit) : unit_(unit) {}

 protected:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    BackendOf(unit_.session().job)
        .language.PoseAsVendorCompiler(compiler.getPreprocessor(), unit_.origins());
    return EmitAction::BeginSourceFileAction(compiler);
  }

 private:
  const TranslationUnit& unit_;
};

}  // namespace

// It uses the session and LLVM's global options, so it waits for the build's own thread.
std::future<DeviceCode> ClangCompiler::Start(const DeviceHalf& half,
                                             const DeviceTarget& target) const {
  return std::async(std::launch::deferred, [this, half, target] {
    DeviceCode code = Compile(half, target);
    for (const DeviceEntity& entity : half.entities) code.symbols.push_back(entity.clang_symbol);
    return code;
  });
}

std::optional<Problem> ClangCompiler::ReportErrors(const DeviceCode& code,
                                                   const DeviceHalf& half) const {
  if (!code.succeeded) half.unit->session().report.Fail(DescribeFailure(code));
  return std::nullopt;
}

std::string ClangCompiler::RunDevicePass(const DeviceHalf& half,
                                         const std::vector<std::string>& pass_flags,
                                         Output output) {
  const TranslationUnit& unit = *half.unit;
  Session& session = unit.session();
  HostFlags flags = unit.source().flags;
  const std::vector<std::string> prelude = PreludeHeaders(session.job, unit.unit());
  flags.forced_includes.insert(flags.forced_includes.begin(), prelude.begin(), prelude.end());
  const std::string text =
      unit.source().text + WriteLayoutChecks(half.entities, [&](const clang::RecordDecl& record) {
        return unit.origins().IsUser(record.getLocation());
      });
  // The host's -O, -g and floating-point flags do not apply to device code.
  std::vector<std::string> arguments = {
      "--cuda-device-only", "-S", "-O3", "-g0", "-fno-fast-math", "-fno-math-errno", "-fno-openmp"};
  // Most warnings would repeat those of the host pass, so they are given only if they are errors.
  const auto is_fatal = [](const std::string& flag) { return flag.starts_with("-Werror"); };
  const Request& request = session.job.request;
  if (!request.switches.fatal_warnings && llvm::none_of(request.device_flags, is_fatal))
    arguments.emplace_back("-w");
  Append(arguments, pass_flags);

  DiagnosticCollector collector(session.report);
  llvm::SmallString<0> code;
  clang::CompilerInstance compiler(MakeInvocation(session.job, Language::kGpu, flags,
                                                  unit.source().path, session.recorder,
                                                  session.report, arguments));
  compiler.getDiagnosticOpts().ShowCarets = false;
  compiler.setVirtualFileSystem(
      MakeFileSystem(session.recorder, {{unit.source().path, text}}, {}, TightenSyntax));
  compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
  compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(code));
  std::unique_ptr<clang::FrontendAction> action;
  if (output == Output::kObject) {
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

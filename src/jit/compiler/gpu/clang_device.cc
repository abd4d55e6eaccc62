#include "src/jit/compiler/gpu/clang_device.h"

#include <clang/CodeGen/CodeGenAction.h>

#include "src/jit/compiler/driver.h"
#include "src/jit/compiler/gpu/layout_checks.h"
#include "src/jit/compiler/gpu/nvcc_identity.h"
#include "src/jit/compiler/gpu/nvjitlink.h"
#include "src/jit/text.h"

namespace hotjit::compiler {
namespace {

// The newest PTX that both the toolkit's assembler and Clang know.
int PtxVersion(const GpuToolkit& toolkit) {
  if (toolkit.major_version > 12) return 90;
  return toolkit.minor_version <= 5 ? 80 + toolkit.minor_version : 79 + toolkit.minor_version;
}

std::vector<std::string> DevicePassFlags(const Job& job, const std::string& target) {
  const GpuToolkit& toolkit = job.toolchain.gpu;
  // As under nvcc, the host's -O, -g and floating-point flags do not apply to device code.
  std::vector<std::string> flags = {"--cuda-device-only",
                                    "-S",
                                    "--offload-arch=sm" + target.substr(target.find('_')),
                                    "--cuda-feature=+ptx" + std::to_string(PtxVersion(toolkit)),
                                    "-O3",
                                    "-g0",
                                    "-fno-fast-math",
                                    "-fno-math-errno",
                                    "-fno-openmp",
                                    "-w",
                                    "-Xclang",
                                    "-mlink-builtin-bitcode",
                                    "-Xclang",
                                    toolkit.math_bitcode};
  const auto has = [&](const char* flag) {
    return llvm::is_contained(job.request.device_flags, flag);
  };
  flags.emplace_back(has("--fmad=false") ? "-ffp-contract=off" : "-ffp-contract=fast");
  if (has("--use_fast_math")) flags.emplace_back("-fgpu-approx-transcendentals");
  if (has("--ftz=true") || (has("--use_fast_math") && !has("--ftz=false")))
    flags.emplace_back("-fgpu-flush-denormals-to-zero");
  if (has("--generate-line-info") || has("--device-debug"))
    flags.emplace_back("-gline-directives-only");
  return flags;
}

class DevicePass : public clang::EmitAssemblyAction {
 public:
  explicit DevicePass(const Origins& origins) : origins_(origins) {}

 protected:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    PoseAsNvcc(compiler.getPreprocessor(), origins_);
    return EmitAssemblyAction::BeginSourceFileAction(compiler);
  }

 private:
  const Origins& origins_;
};

}  // namespace

DeviceCode CompileWithClang(const TranslationUnit& unit,
                            const std::vector<const clang::ValueDecl*>& entities,
                            const std::string& target) {
  Session& session = unit.session();
  const GpuToolkit& toolkit = session.job.toolchain.gpu;
  if (toolkit.math_bitcode.empty() || toolkit.assembler_library.empty()) {
    session.report.Fail(
        {{},
         "this source needs Clang's device back end, and so libdevice and libnvJitLink, which '" +
             toolkit.root + "' lacks. Run `pip install 'hotjit[cu" +
             std::to_string(toolkit.major_version) + "]'`"});
  }
  HostFlags flags = unit.flags();
  flags.forced_includes.insert(flags.forced_includes.begin(), "hotjit/prelude/cuda.h");
  const std::string text = std::string(unit.user_text()) +
                           WriteLayoutChecks(entities, [&](const clang::RecordDecl& record) {
                             return unit.origins().IsUser(record.getLocation());
                           });

  DiagnosticCollector collector(session.report);
  llvm::SmallString<0> ptx;
  clang::CompilerInstance compiler(MakeInvocation(session.job, Language::kGpu, flags, unit.path(),
                                                  session.report,
                                                  DevicePassFlags(session.job, target)));
  compiler.getDiagnosticOpts().ShowCarets = false;
  compiler.setVirtualFileSystem(MakeFileSystem(session.recorder, {{unit.path(), text}}));
  compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
  compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(ptx));
  DevicePass action(unit.origins());
  compiler.ExecuteAction(action);
  collector.Flush();
  session.report.StopOnErrors();

  DeviceCode code{true, "", target, ptx.str().str() + '\0', {}};
  if (code.is_ptx()) return code;
  code = AssemblePtx(toolkit, ptx.str().str(), target, session.job.request.device_flags);
  if (!code.succeeded)
    session.report.Fail({{}, "cannot assemble the device code for " + target + ": " + code.log});
  session.report.AddToLog(code.log);
  return code;
}

}  // namespace hotjit::compiler

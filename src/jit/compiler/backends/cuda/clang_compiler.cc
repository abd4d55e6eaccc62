#include "src/jit/compiler/device/clang_compiler.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/OffloadArch.h>

#include "src/jit/compiler/backends/cuda/assembler_errors.h"
#include "src/jit/compiler/backends/cuda/backend.h"
#include "src/jit/compiler/backends/cuda/device_ir.h"
#include "src/jit/compiler/backends/cuda/nvjitlink.h"
#include "src/jit/compiler/backends/cuda/precision.h"
#include "src/jit/compiler/backends/cuda/ptxas_report.h"
#include "src/jit/compiler/device/code_cache.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// The newest PTX that both the toolkit's assembler and Clang know.
int PtxVersion(const GpuToolkit& toolkit) {
  if (toolkit.major_version > 12) return 90;
  return toolkit.minor_version <= 5 ? 80 + toolkit.minor_version : 79 + toolkit.minor_version;
}

// Clang's name for the newest target whose instructions `arch` has. It has no family targets, such
// as sm_100f, but the specific one, sm_100a, has all of their instructions. It may also lack the
// toolkit's latest targets.
std::string TargetForClang(const std::string& arch) {
  const auto is_known = [](const std::string& name) {
    return clang::StringToOffloadArch(name) != clang::OffloadArch::UNKNOWN;
  };
  const int wanted = NumberOfCudaTarget(arch);
  // Only the first member of a family has nothing that a later one lacks.
  for (int number = is_known("sm_" + std::to_string(wanted)) ? wanted : wanted / 10 * 10;
       number > 0; --number) {
    const std::string name = "sm_" + std::to_string(number);
    if (!is_known(name)) continue;
    return !llvm::isDigit(arch.back()) && number / 10 == wanted / 10 ? name + "a" : name;
  }
  return "sm" + arch.substr(arch.find('_'));
}

// Sources test these before they use a target's instructions, so without them that code would
// silently be left out.
std::vector<std::string> TargetMacros(const GpuToolkit& toolkit, const std::string& arch) {
  const int number = NumberOfCudaTarget(arch);
  const int clangs_number = NumberOfCudaTarget(TargetForClang(arch));
  const std::string value = std::to_string(number * 10);
  const auto features = [](int of) { return "__CUDA_ARCH_FEAT_SM" + std::to_string(of) + "_ALL"; };
  std::vector<std::string> flags = {"-DCUDA_DOUBLE_MATH_FUNCTIONS"};
  if (clangs_number != number) {
    Append(flags, {"-U__CUDA_ARCH__", "-D__CUDA_ARCH__=" + value, "-U" + features(clangs_number)});
    if (arch.back() == 'a') flags.push_back("-D" + features(number));
  }
  if (llvm::isDigit(arch.back()) || !toolkit.IsAtLeast(12, 9)) return flags;
  Append(flags,
         {"-D__CUDA_ARCH_FAMILY_SPECIFIC__=" + value,
          arch.back() == 'a' ? "-D__CUDA_ARCH_SPECIFIC__=" + value : "-U" + features(number)});
  return flags;
}

std::vector<std::string> DevicePassFlags(const Job& job, const std::string& arch) {
  const GpuToolkit& toolkit = job.toolchain.gpu;
  // Shared, constant and local addresses have 32 bits, as under nvcc. A source's own pointers are
  // generic, and keep 64.
  std::vector<std::string> flags = {"--offload-arch=" + TargetForClang(arch), "-fcuda-short-ptr",
                                    "--cuda-feature=+ptx" + std::to_string(PtxVersion(toolkit))};
  Append(flags, TargetMacros(toolkit, arch));
  Append(flags, {"-Xclang", "-mlink-builtin-bitcode", "-Xclang", toolkit.math_bitcode});
  const Precision precision(job.request.device_flags);
  flags.emplace_back(precision.fuses ? "-ffp-contract=fast" : "-ffp-contract=off");
  if (precision.is_fast) flags.emplace_back("-fgpu-approx-transcendentals");
  if (precision.flushes_denormals) flags.emplace_back("-fgpu-flush-denormals-to-zero");
  // The driver would plan a link of its own. The ID is for names that device_ir.cc takes back.
  if (job.request.switches.relocatable)
    Append(flags, {"-Xclang", "-fgpu-rdc", "-Xclang", "-cuid=hotjit"});
  return flags;
}

void SetDirective(std::string& ptx, const std::string& directive, const std::string& value) {
  const size_t start = ptx.find("\n" + directive + " ") + directive.size() + 2;
  ptx.replace(start, ptx.find_first_of(",\n", start) - start, value);
}

// The assembler needs the real target, and a version of PTX that has it.
void Retarget(std::string& ptx, const GpuToolkit& toolkit, const std::string& arch) {
  SetDirective(ptx, ".target", "sm" + arch.substr(arch.find('_')));
  // Inline PTX may use what is newer than Clang. From CUDA 13, PTX's version follows the toolkit's.
  if (toolkit.major_version == 13)
    SetDirective(ptx, ".version", "9." + std::to_string(toolkit.minor_version));
}

// Clang writes PTX, and nvJitLink assembles it.
class PtxCompiler : public ClangCompiler {
  DevicePass::Settings Configure(Session& session, const DeviceTarget& target) const override {
    const Job& job = session.job;
    const GpuToolkit& toolkit = job.toolchain.gpu;
    if (toolkit.math_bitcode.empty() || toolkit.assembler_library.empty()) {
      session.report.Fail(
          {{},
           "this source needs Clang's device back end, and so libdevice and libnvJitLink, which '" +
               toolkit.root + "' lacks. Run `pip install 'hotjit[cu" +
               std::to_string(toolkit.major_version) + "]'`"});
    }
    const std::vector<std::string>& flags = job.request.device_flags;
    return {
        .flags = DevicePassFlags(job, target.arch),
        .emits_lines = target.wants_lines || llvm::is_contained(flags, "--generate-line-info") ||
                       llvm::is_contained(flags, "--device-debug"),
        .set_llvm_options = [&flags] { return std::make_shared<BackEndOptions>(Precision(flags)); },
        .messages = {{clang::diag::err_cuda_device_kernel_launch_require_rdc,
                      std::string("this launch is in device code") + kNeedsDeviceRuntime}},
        .prepare =
            [target](clang::CompilerInstance& compiler) {
              CorrectDeviceIr(compiler);
              if (target.wants_lines) PlaceCodeAtUsersLines(compiler);
            }};
  }

  DeviceCode Assemble(Session& session, const DeviceTarget& target,
                      std::string ptx) const override {
    const Job& job = session.job;
    Retarget(ptx, job.toolchain.gpu, target.arch);
    ptx += '\0';
    // Clang cannot write LTO-IR, so the link gets PTX in its place.
    if (!target.name.starts_with("sm_")) return {true, "", target.arch, std::move(ptx), {}, {}};
    std::vector<std::string> flags = job.request.device_flags;
    const bool keep_report = AskForPtxasReport(flags);
    DeviceCode code = FindOrAssemble(job, target.name, {ptx}, [&] {
      return LinkWithNvJitLink(job.toolchain.gpu, {{LinkInput::Kind::kPtx, "device.ptx", ptx}},
                               target.name, flags);
    });
    code.ptx = std::move(ptx);
    DescribeKernels(code, keep_report);
    return code;
  }

  std::vector<Problem> ReadErrors(const DeviceCode& code, const DeviceHalf& half) const override {
    const std::string arch = VirtualArchFor(half.unit->session().job.request, code.target);
    return ReadNvJitLinkErrors(code, arch, half, *this);
  }
};

}  // namespace

const ClangCompiler& ClangForCuda() {
  static const PtxCompiler kCompiler;
  return kCompiler;
}

}  // namespace hotjit::compiler

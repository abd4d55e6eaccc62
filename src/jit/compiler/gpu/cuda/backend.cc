#include "src/jit/compiler/gpu/backend.h"

#include <set>

#include "src/jit/compiler/gpu/clang_device.h"
#include "src/jit/compiler/gpu/cuda/fatbin.h"
#include "src/jit/compiler/gpu/cuda/headers.h"
#include "src/jit/compiler/gpu/cuda/managed_variables.h"
#include "src/jit/compiler/gpu/cuda/nvcc_identity.h"
#include "src/jit/compiler/gpu/cuda/nvjitlink.h"
#include "src/jit/compiler/gpu/cuda/nvrtc.h"
#include "src/jit/compiler/gpu/cuda/nvrtc_log.h"
#include "src/jit/compiler/gpu/cuda/precision.h"
#include "src/jit/compiler/gpu/cuda/ptxas_report.h"
#include "src/jit/compiler/gpu/device_prelude.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

std::string ArchOf(const Request& request, const std::string& target) {
  const auto named = request.virtual_archs.find(target);
  return named == request.virtual_archs.end() ? VirtualArchOf(target) : named->second;
}

// The macros that nvcc defines for host code too.
std::vector<std::string> NvccMacros(const Job& job) {
  std::vector<int> numbers;
  numbers.reserve(job.request.targets.size());
  for (const std::string& target : job.request.targets) {
    numbers.push_back(NumberOfCudaTarget(ArchOf(job.request, target)) * 10);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  std::vector<std::string> list;
  list.reserve(numbers.size());
  for (const int number : numbers) list.push_back(std::to_string(number));
  return {"-D__CUDA_ARCH_LIST__=" + Join(list, ","),
          "-D__CUDACC_VER_MAJOR__=" + std::to_string(job.toolchain.gpu.major_version),
          "-D__CUDACC_VER_MINOR__=" + std::to_string(job.toolchain.gpu.minor_version)};
}

// The newest PTX that both the toolkit's assembler and Clang know.
int PtxVersion(const GpuToolkit& toolkit) {
  if (toolkit.major_version > 12) return 90;
  return toolkit.minor_version <= 5 ? 80 + toolkit.minor_version : 79 + toolkit.minor_version;
}

// Clang has no family targets. The specific one has all of their instructions.
std::string TargetForClang(const std::string& target) {
  std::string name = "sm" + target.substr(target.find('_'));
  if (name.back() == 'f') name.back() = 'a';
  return name;
}

// Sources test these before they use an instruction, so without them code would silently go.
std::vector<std::string> TargetMacros(const GpuToolkit& toolkit, const std::string& target) {
  if (llvm::isDigit(target.back()) || !toolkit.IsAtLeast(12, 9)) return {};
  const int number = NumberOfCudaTarget(target);
  const std::string value = std::to_string(number * 10);
  return {"-D__CUDA_ARCH_FAMILY_SPECIFIC__=" + value,
          target.back() == 'a' ? "-D__CUDA_ARCH_SPECIFIC__=" + value
                               : "-U__CUDA_ARCH_FEAT_SM" + std::to_string(number) + "_ALL"};
}

std::vector<std::string> DevicePassFlags(const Job& job, const std::string& target) {
  const GpuToolkit& toolkit = job.toolchain.gpu;
  std::vector<std::string> flags = {"--offload-arch=" + TargetForClang(target),
                                    "--cuda-feature=+ptx" + std::to_string(PtxVersion(toolkit))};
  Append(flags, TargetMacros(toolkit, target));
  Append(flags, {"-Xclang", "-mlink-builtin-bitcode", "-Xclang", toolkit.math_bitcode});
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

// A macro may paste together a name of the runtime, which the slice then does not show.
bool MayLackRuntimeName(const DeviceCode& code, const DeviceSource& source) {
  return llvm::any_of(ReadNvrtcErrors(code, source), [](const Problem& error) {
    return llvm::any_of(Split(error.text, "\""), MayBeRuntimeName);
  });
}

class Cuda : public GpuBackend {
 public:
  Names names() const override {
    return {"cuda", "nvrtc", "NVRTC", "CUstream_st", ".nv_fatbin", 8, kDLCUDA};
  }

  // We find the toolkit ourselves. The SDK version picks the calls that a launch turns into.
  std::vector<std::string> LanguageFlags(const Job& job) const override {
    return {"-xcuda",
            "-nogpulib",
            "--cuda-path=" + kVirtualDirectory,
            "-Xclang",
            "-target-sdk-version=12.0",
            "-Wno-unknown-cuda-version",
            "-Wno-unknown-attributes",
            "-Wno-cuda-compat",
            "-U__CUDA_ARCH_LIST__",
            "-isystem" + job.toolchain.include_directory() + "/hotjit/prelude/cuda_wrappers"};
  }
  std::vector<std::string> HostPassFlags() const override { return {"--offload-arch=sm_90"}; }
  std::vector<std::string> Macros(const Job& job, Language language) const override {
    return language == Language::kGpu ? NvccMacros(job) : std::vector<std::string>();
  }
  void PoseAsVendorCompiler(clang::Preprocessor& preprocessor,
                            const Origins& origins) const override {
    PoseAsNvcc(preprocessor, origins);
  }

  HeaderUse UseOf(const Header& header) const override { return UseOfCudaHeader(header); }
  bool HasBuiltIn(const GpuToolkit& /*toolkit*/, llvm::StringRef /*name*/) const override {
    return true;
  }
  bool HasBuiltInMacros() const override { return true; }
  std::string PublicHeaderFor(const Header& header) const override {
    return PublicCudaHeaderFor(header);
  }
  std::string BeginSlice(const TranslationUnit& unit, bool includes_toolkit,
                         std::vector<NamedText>& headers) const override {
    return BeginCudaSlice(unit, includes_toolkit, headers);
  }

  void ExpandTargetGroups(Job& job) const override {
    std::vector<std::string>& targets = job.request.targets;
    const bool wants_all = llvm::is_contained(targets, "all");
    if (std::erase_if(targets, IsTargetGroup) == 0) return;
    const std::vector<int> known = ArchsOfNvrtc(job.toolchain.gpu);
    std::set<std::string> all(targets.begin(), targets.end());
    for (const int number : known) {
      if (wants_all || number % 10 == 0 || number == known.front())
        all.insert("sm_" + std::to_string(number));
    }
    all.insert("compute_" + std::to_string(known.back() / 10 * 10));
    targets.assign(all.begin(), all.end());
  }

  DeviceTarget ResolveTarget(const Job& job, const std::string& wanted,
                             Report& report) const override {
    const GpuToolkit& toolkit = job.toolchain.gpu;
    const std::vector<int> known = ArchsOfNvrtc(toolkit);
    const std::string arch = ArchOf(job.request, wanted);
    const auto knows = [&](const std::string& name) {
      return llvm::is_contained(known, NumberOfCudaTarget(name));
    };
    if (knows(wanted) && knows(arch)) return {wanted, arch};
    std::string problem = "NVRTC " + std::to_string(toolkit.major_version) + "." +
                          std::to_string(toolkit.minor_version) + " does not know " +
                          (knows(wanted) ? arch : wanted);
    const auto next = std::ranges::upper_bound(known, NumberOfCudaTarget(arch));
    if (next == known.begin() && toolkit.major_version > 12) {
      problem +=
          "; run `pip install 'hotjit[cu12]'`, and choose that toolkit with HOTJIT_CUDA_HOME";
    }
    // PTX cannot stand in for the instructions that a suffix asks for.
    if (next == known.begin() || !llvm::isDigit(wanted.back())) report.Fail({{}, problem});
    const std::string ptx = "compute_" + std::to_string(next[-1]);
    report.AddWarning({{}, problem + ", so the driver will compile PTX for " + ptx});
    return {ptx, ptx};
  }

  void WarmUp(const GpuToolkit& toolkit, const std::string& target) const override {
    DeviceSource source;
    source.main = "__global__ void warm_up() {}";
    source.may_use_runtime = false;
    Compile(toolkit, source, {target, VirtualArchOf(target)}, {});
  }

  DeviceCode Compile(const GpuToolkit& toolkit, const DeviceSource& source,
                     const DeviceTarget& target, std::vector<std::string> flags) const override {
    const bool keep_report = AskForPtxasReport(flags);
    // Declaring the runtime and textures is a third of NVRTC's time for a small kernel.
    const bool is_minimal = !source.may_use_runtime && toolkit.IsAtLeast(12, 4);
    if (is_minimal) flags.emplace_back("--minimal");
    DeviceCode code = CompileWithNvrtc(toolkit, source, target, flags);
    if (is_minimal && !code.succeeded && MayLackRuntimeName(code, source)) {
      flags.pop_back();
      code = CompileWithNvrtc(toolkit, source, target, flags);
    }
    DescribeKernels(code, keep_report);
    return code;
  }

  std::vector<Problem> ReadWarnings(const DeviceCode& code,
                                    const DeviceSource& source) const override {
    return ReadNvrtcWarnings(code, source);
  }

  std::vector<Problem> ReadErrors(const DeviceCode& code,
                                  const DeviceSource& source) const override {
    return ReadNvrtcErrors(code, source);
  }

  DeviceCode CompileWithClang(const TranslationUnit& unit,
                              const std::vector<const clang::ValueDecl*>& entities,
                              const DeviceTarget& target) const override {
    const Job& job = unit.session().job;
    const GpuToolkit& toolkit = job.toolchain.gpu;
    if (toolkit.math_bitcode.empty() || toolkit.assembler_library.empty()) {
      unit.session().report.Fail(
          {{},
           "this source needs Clang's device back end, and so libdevice and libnvJitLink, which '" +
               toolkit.root + "' lacks. Run `pip install 'hotjit[cu" +
               std::to_string(toolkit.major_version) + "]'`"});
    }
    for (const clang::ValueDecl* entity : entities) {
      if (!IsCudaManaged(*entity)) continue;
      unit.session().report.Fail(
          {PlaceOf(entity->getLocation(), unit.compiler().getSourceManager()),
           "this source needs Clang's device back end, which has no __managed__ variables; use "
           "cudaMallocManaged"});
    }
    const PrecisionOptions precision(job.request.device_flags);
    std::string ptx =
        RunDevicePass(unit, entities, DevicePassFlags(job, target.arch), DeviceOutput::kAssembly);
    const std::string directive = "\n.target " + TargetForClang(target.arch);
    if (target.arch.back() == 'f') ptx.at(ptx.find(directive) + directive.size() - 1) = 'f';
    if (DeviceCode code{true, "", target.name, ptx + '\0', {}, {}}; code.is_ptx()) return code;
    std::vector<std::string> flags = job.request.device_flags;
    const bool keep_report = AskForPtxasReport(flags);
    DeviceCode code = AssemblePtx(toolkit, ptx, target.name, flags);
    code.ptx = ptx + '\0';
    DescribeKernels(code, keep_report);
    return code;
  }

  std::string Bundle(const std::vector<DeviceCode>& codes) const override {
    return MakeFatbin(codes);
  }
};

}  // namespace

const GpuBackend& CudaBackend() {
  static const Cuda kCuda;
  return kCuda;
}

}  // namespace hotjit::compiler

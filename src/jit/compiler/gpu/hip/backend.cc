#include "src/jit/compiler/gpu/backend.h"

#include <clang/Basic/TargetID.h>

#include "cache/files.h"
#include "src/jit/compiler/gpu/clang_device.h"
#include "src/jit/compiler/gpu/hip/code_object.h"
#include "src/jit/compiler/gpu/hip/hiprtc.h"
#include "src/jit/compiler/gpu/hip/hiprtc_log.h"
#include "src/jit/compiler/linker.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// HIP's headers before ROCm 7 need these, which Clang no longer defines.
std::vector<std::string> WavefrontMacros(const Request& request, const std::string& target) {
  const bool is_narrow =
      target.starts_with("gfx1") && !llvm::is_contained(request.device_flags, "-mwavefrontsize64");
  const std::string size = is_narrow ? "32" : "64";
  return {"-D__AMDGCN_WAVEFRONT_SIZE=" + size, "-D__AMDGCN_WAVEFRONT_SIZE__=" + size};
}

// Options of LLVM's that change how quick code is, and not what it computes.
bool OnlyTunes(llvm::StringRef option) {
  return llvm::any_of(std::array{"inline", "unroll", "sched", "function-calls", "kernarg-preload",
                                 "lsr-", "coerce-illegal-types", "vectoriz", "promote-alloca"},
                      [&](const char* part) { return option.contains(part); });
}

std::vector<std::string> DevicePassFlags(const Job& job, const std::string& target,
                                         Report& report) {
  const GpuToolkit& toolkit = job.toolchain.gpu;
  std::vector<std::string> flags = {
      "--offload-arch=" + target, "--no-gpu-bundle-output", "-ffp-contract=fast-honor-pragmas",
      "--hip-device-lib-path=" + toolkit.math_bitcode,
      std::string("-mcode-object-version=") + (toolkit.major_version < 6 ? "4" : "5")};
  // ROCm 5 keeps the fence of __syncthreads here, and Clang no longer links it by itself.
  if (const std::string library = toolkit.math_bitcode + "/hip.bc"; cache::StampOf(library)) {
    Append(flags, {"-Xclang", "-mlink-builtin-bitcode", "-Xclang", library});
  }
  const std::vector<std::string>& given = job.request.device_flags;
  for (size_t i = 0; i < given.size(); ++i) {
    // These tune the vendor's LLVM, and would stay in force for this whole process.
    if (given[i] == "-mllvm") {
      const std::string flag = "'-mllvm " + given[++i] + "'";
      if (!OnlyTunes(given[i]))
        report.Fail({{}, "Clang's device back end cannot use the flag " + flag});
      report.AddWarning({{}, "Clang's device back end goes without " + flag});
    } else {
      flags.push_back(given[i]);
    }
  }
  // After the macros that are for the host.
  for (const std::string& macro : WavefrontMacros(job.request, target))
    Append(flags, {"-Xclang", macro});
  return flags;
}

class Hip : public GpuBackend {
 public:
  Names names() const override {
    return {"hip",  "hiprtc", "hiprtc", "ihipStream_t", ".hip_fatbin", kCodeObjectAlignment,
            kDLROCM};
  }

  // We find the toolkit ourselves.
  std::vector<std::string> LanguageFlags(const Job& job) const override {
    return {"-xhip", "--rocm-path=" + kVirtualDirectory, "-fhip-new-launch-api",
            "--no-offload-new-driver",
            "--hip-version=" + std::to_string(job.toolchain.gpu.major_version) + ".0.0"};
  }
  std::vector<std::string> HostPassFlags() const override {
    return {"--offload-arch=gfx90a", "-nogpulib"};
  }
  std::vector<std::string> Macros(const Job& job, Language language) const override {
    std::vector<std::string> macros = {"-D__HIP_PLATFORM_AMD__=1"};
    if (language == Language::kGpu)
      Append(macros, WavefrontMacros(job.request, job.request.targets.back()));
    return macros;
  }

  HeaderUse UseOf(const Header& header) const override {
    const bool is_hips = header.origin != Origin::kUser &&
                         StartsWithAny(header.name, {"hip/", "__clang_hip_", "__clang_cuda_math"});
    return is_hips ? HeaderUse::kBuiltIn : HeaderUse::kWithheld;
  }
  bool HasBuiltIn(const GpuToolkit& toolkit, llvm::StringRef name) const override {
    return HiprtcMentions(toolkit, name);
  }
  bool HasBuiltInMacros() const override { return false; }
  std::string BeginSlice(const TranslationUnit& /*unit*/, bool /*includes_toolkit*/,
                         std::vector<NamedText>& /*headers*/) const override {
    return BeginHiprtcSource();
  }

  DeviceTarget ResolveTarget(const Job& job, const std::string& wanted,
                             Report& report) const override {
    const GpuToolkit& toolkit = job.toolchain.gpu;
    const std::string processor = wanted.substr(0, wanted.find(':'));
    if (!HiprtcKnows(toolkit, processor)) {
      report.Fail({{},
                   "the hiprtc of '" + toolkit.root + "' does not know " + processor +
                       "; set HOTJIT_ROCM_HOME to a newer ROCm"});
    }
    llvm::StringMap<bool> features;
    if (!clang::parseTargetID(llvm::Triple("amdgcn-amd-amdhsa"), wanted, &features)) {
      report.Fail({{}, "'" + wanted + "' names a feature that " + processor + " does not have"});
    }
    const std::string name = clang::getCanonicalTargetID(processor, features);
    return {name, name};
  }

  void WarmUp(const GpuToolkit& toolkit, const std::string& /*target*/) const override {
    HiprtcMentions(toolkit, "");
  }

  DeviceCode Compile(const GpuToolkit& toolkit, const DeviceSource& source,
                     const DeviceTarget& target, std::vector<std::string> flags) const override {
    return CompileWithHiprtc(toolkit, source, target.name, flags);
  }

  std::vector<Problem> ReadErrors(const DeviceCode& code,
                                  const DeviceSource& source) const override {
    return ReadHiprtcErrors(code, source);
  }

  DeviceCode CompileWithClang(const TranslationUnit& unit,
                              const std::vector<const clang::ValueDecl*>& entities,
                              const DeviceTarget& target) const override {
    Session& session = unit.session();
    const Job& job = session.job;
    if (job.toolchain.gpu.math_bitcode.empty()) {
      session.report.Fail(
          {{},
           "this source needs Clang's device back end, and so ROCm's device libraries, which '" +
               job.toolchain.gpu.root + "' lacks. Install rocm-device-libs"});
    }
    const std::string object = job.scratch_directory + "/device.o";
    const std::string linked = job.scratch_directory + "/device.so";
    cache::WriteFile(
        object, RunDevicePass(unit, entities, DevicePassFlags(job, target.name, session.report),
                              DeviceOutput::kObject));
    DeviceCode code;
    code.target = target.name;
    code.succeeded = RunLld(
        session, {"ld.lld", "-shared", "--no-undefined", "--threads=1", object, "-o", linked},
        code.log);
    if (!code.succeeded) return code;
    code.image = cache::ReadFile(linked);
    code.kernels = ReadKernels(code.image);
    return code;
  }

  std::string Bundle(const std::vector<DeviceCode>& codes) const override {
    return MakeOffloadBundle(codes);
  }
};

}  // namespace

const GpuBackend& HipBackend() {
  static const Hip kHip;
  return kHip;
}

}  // namespace hotjit::compiler

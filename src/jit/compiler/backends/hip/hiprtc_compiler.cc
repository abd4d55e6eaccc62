#include <clang/Basic/TargetID.h>

#include "src/jit/compiler/backends/hip/backend.h"
#include "src/jit/compiler/backends/hip/hiprtc.h"
#include "src/jit/compiler/backends/hip/hiprtc_log.h"
#include "src/jit/compiler/device/vendor_compiler.h"
#include "src/jit/compiler/threads.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

class HiprtcRules : public SliceRules {
 public:
  const Names& names() const override {
    static const Names kNames = {
        .title = "hiprtc",
        .is_strict = false,
        .stand_ins = {"hip_features.cuh"},
        .standard_support = {},
        .namespaces = {},
        .renamed_macros = {"__GNUC"},
    };
    return kNames;
  }

  HeaderUse UseOf(const Header& header) const override {
    const bool is_hips = header.origin != Origin::kUser &&
                         StartsWithAny(header.name, {"hip/", "__clang_hip_", "__clang_cuda_math"});
    return is_hips ? HeaderUse::kBuiltIn : HeaderUse::kWithheld;
  }
  bool HasBuiltIn(const GpuToolkit& toolkit, llvm::StringRef name) const override {
    return HiprtcMentions(toolkit, name);
  }
  std::string DeviceMacros(const std::string& target) const override {
    return "#define __HIP_DEVICE_COMPILE__ 1\n#define __" + Split(target, ":")[0] + "__ 1\n";
  }
  bool HasBuiltInMacros() const override { return false; }
  std::string BeginSlice(const TranslationUnit& /*unit*/, bool /*includes_toolkit*/,
                         std::vector<NamedText>& /*headers*/) const override {
    return BeginHiprtcSource();
  }
};

class HiprtcCompiler : public VendorCompiler {
 public:
  const char* name() const override { return "hiprtc"; }

  const SliceRules& slice_rules() const override {
    static const HiprtcRules kRules;
    return kRules;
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

  void StartLoading(const GpuToolkit& toolkit) const override {
    static std::once_flag started;
    std::call_once(started, [&] { RunInBackground([toolkit] { HiprtcMentions(toolkit, ""); }); });
  }

 private:
  DeviceCode Compile(VendorJob job, const Slice& slice) const override {
    return CompileWithHiprtc(job.toolchain.gpu, slice, job.target.name, job.flags);
  }

  std::vector<Problem> ReadErrors(const DeviceCode& code, const Slice& slice) const override {
    return ReadHiprtcErrors(code, slice);
  }
};

}  // namespace

const VendorCompiler& Hiprtc() {
  static const HiprtcCompiler kCompiler;
  return kCompiler;
}

}  // namespace hotjit::compiler

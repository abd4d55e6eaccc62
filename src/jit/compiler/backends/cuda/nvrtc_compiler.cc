#include <set>

#include "src/jit/compiler/backends/cuda/backend.h"
#include "src/jit/compiler/backends/cuda/nvrtc.h"
#include "src/jit/compiler/backends/cuda/nvrtc_log.h"
#include "src/jit/compiler/backends/cuda/nvrtc_prelude.h"
#include "src/jit/compiler/backends/cuda/ptxas_report.h"
#include "src/jit/compiler/backends/cuda/slice_rules.h"
#include "src/jit/compiler/device/vendor_compiler.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Whether this may belong to the CUDA runtime, its textures or its surfaces, which NVRTC's
// --minimal leaves out.
bool MayBeRuntimeName(llvm::StringRef name) {
  name = name.ltrim('_');
  return name != "CUDA_ARCH__" && !name.starts_with("CUDACC_") &&
         (name.starts_with_insensitive("cuda") || name.starts_with("CU") ||
          name.starts_with_insensitive("tex") || name.starts_with_insensitive("surf") ||
          name.ends_with("_H__") || name.starts_with("libraryPropertyType") ||
          IsOneOf(name, {"MAJOR_VERSION", "MINOR_VERSION", "PATCH_LEVEL"}));
}

// A macro may paste together a name of the runtime, which the slice then does not show.
bool MayLackRuntimeName(const DeviceCode& code, const Slice& slice) {
  return llvm::any_of(ReadNvrtcErrors(code, slice), [](const Problem& error) {
    return llvm::any_of(Split(error.text, "\""), MayBeRuntimeName);
  });
}

std::vector<std::string> FlagsOf(const VendorJob& job) {
  std::vector<std::string> flags = job.flags;
  if (job.threads > 1 && job.toolchain.gpu.IsAtLeast(12, 4))
    flags.push_back("--ptxas-options=--split-compile=" + std::to_string(job.threads));
  return flags;
}

// Nothing if there is no prelude, or it may have caused a failure.
std::optional<DeviceCode> CompileWithPrelude(const VendorJob& job, const Slice& slice) {
  const std::shared_ptr<const cache::MappedEntry> prelude = GetNvrtcPrelude(job, slice);
  if (prelude == nullptr) return std::nullopt;
  DeviceCode code =
      CompileWithNvrtc(job.toolchain.gpu, slice, job.target, FlagsOf(job), prelude->LastingPath());
  if (code.succeeded) return code;
  const std::vector<Problem> errors = ReadNvrtcErrors(code, slice);
  const bool is_users = !errors.empty() && slice.originals.contains(errors[0].place.file);
  return is_users ? std::optional(std::move(code)) : std::nullopt;
}

DeviceCode CompileWhole(const VendorJob& job, const Slice& slice) {
  const GpuToolkit& toolkit = job.toolchain.gpu;
  // Declaring the runtime and textures is a tenth of a small kernel's whole build.
  if (!slice.includes_toolkit && llvm::none_of(slice.names, MayBeRuntimeName) &&
      toolkit.IsAtLeast(12, 4)) {
    std::vector<std::string> flags = FlagsOf(job);
    flags.emplace_back("--minimal");
    DeviceCode code = CompileWithNvrtc(toolkit, slice, job.target, flags);
    if (code.succeeded || !MayLackRuntimeName(code, slice)) return code;
  }
  return CompileWithNvrtc(toolkit, slice, job.target, FlagsOf(job));
}

class NvrtcCompiler : public VendorCompiler {
 public:
  const char* name() const override { return "nvrtc"; }
  const SliceRules& slice_rules() const override { return NvrtcSliceRules(); }

  std::vector<std::string> ExpandTargets(const Job& job) const override {
    std::vector<std::string> targets = job.request.targets;
    const bool wants_all = llvm::is_contained(targets, "all");
    if (std::erase_if(targets, IsTargetGroup) == 0) return targets;
    const std::vector<int> known = ArchsOfNvrtc(job.toolchain.gpu);
    std::set<std::string> all(targets.begin(), targets.end());
    for (const int number : known) {
      if (wants_all || number % 10 == 0 || number == known.front())
        all.insert("sm_" + std::to_string(number));
    }
    all.insert("compute_" + std::to_string(known.back() / 10 * 10));
    return {all.begin(), all.end()};
  }

  DeviceTarget ResolveTarget(const Job& job, const std::string& wanted,
                             Report& report) const override {
    const GpuToolkit& toolkit = job.toolchain.gpu;
    const std::vector<int> known = ArchsOfNvrtc(toolkit);
    const std::string arch = VirtualArchFor(job.request, wanted);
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

  void StartLoading(const GpuToolkit& toolkit) const override { StartLoadingNvrtc(toolkit); }

 private:
  DeviceCode Compile(VendorJob job, const Slice& slice) const override {
    const bool keep_report = AskForPtxasReport(job.flags);
    if (slice.has_standard_library)
      Append(job.flags, {"--builtin-move-forward=false", "--builtin-initializer-list=false"});
    std::optional<DeviceCode> code = CompileWithPrelude(job, slice);
    if (!code) code = CompileWhole(job, slice);
    DescribeKernels(*code, keep_report);
    return std::move(*code);
  }

  std::vector<Problem> ReadWarnings(const DeviceCode& code, const Slice& slice) const override {
    return ReadNvrtcWarnings(code, slice);
  }

  std::vector<Problem> ReadErrors(const DeviceCode& code, const Slice& slice) const override {
    return ReadNvrtcErrors(code, slice);
  }
};

}  // namespace

const VendorCompiler& Nvrtc() {
  static const NvrtcCompiler kCompiler;
  return kCompiler;
}

}  // namespace hotjit::compiler

#include <array>

#include "src/jit/compiler/backends/hip/backend.h"
#include "src/jit/compiler/backends/hip/last_error.h"
#include "src/jit/compiler/backends/hip/switches.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Some releases of hiprtc lack these headers, and cannot read them whole. So they are sliced.
bool IsOptionalHipHeader(llvm::StringRef name) {
  return llvm::any_of(std::array{"bfloat16", "_bf16", "_fp8", "_fp6", "_fp4", "complex",
                                 "cooperative_groups", "math_constants"},
                      [&](const char* part) { return name.contains(part); });
}

class Hip : public GpuLanguage {
 public:
  // The path keeps Clang from searching for a toolkit, since the request has found one.
  std::vector<std::string> Flags(const Job& job) const override {
    return {"-xhip", "--rocm-path=" + kVirtualDirectory, "-fhip-new-launch-api",
            "--no-offload-new-driver",
            "--hip-version=" + std::to_string(job.toolchain.gpu.major_version) + ".0.0"};
  }
  std::vector<std::string> HostPassFlags() const override {
    return {"--offload-arch=gfx90a", "-nogpulib"};
  }
  std::vector<std::string> Macros(const Job& job, Language language) const override {
    std::vector<std::string> macros = {"-D__HIP_PLATFORM_AMD__=1"};
    if (language != Language::kGpu) return macros;
    Append(macros, WavefrontMacros(job.request, job.request.targets.back()));
    std::set<std::string> switches;
    for (const Unit& unit : job.request.units) {
      for (const NamedText& part : unit.parts) FindHipSwitches(part.text, switches);
    }
    // Under another name, so that the source's own #ifdef sees only its own #define.
    for (const std::string& name : switches) macros.push_back("-DHOTJIT_" + name);
    return macros;
  }

  // Distributions keep HIP's headers among the system's.
  void Classify(Header& header) const override {
    if (header.origin == Origin::kUser || !header.name.starts_with("hip/")) return;
    header.is_borrowed = IsOptionalHipHeader(header.name);
    header.origin = header.is_borrowed ? Origin::kUser : Origin::kToolkit;
  }

  void FinishHostCode(TranslationUnit& unit) const override { PreserveHipError(unit); }
};

}  // namespace

const GpuLanguage& HipLanguage() {
  static const Hip kLanguage;
  return kLanguage;
}

}  // namespace hotjit::compiler

#include <llvm/IR/InstrTypes.h>

#include "src/jit/compiler/backends/cuda/backend.h"
#include "src/jit/compiler/backends/cuda/build_number.h"
#include "src/jit/compiler/backends/cuda/nvcc_identity.h"
#include "src/jit/compiler/backends/cuda/stub_names.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/streams/launch_paths.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// The macros that nvcc defines for host code too.
std::vector<std::string> NvccMacros(const Job& job) {
  std::vector<int> numbers;
  numbers.reserve(job.request.targets.size());
  for (const std::string& target : job.request.targets) {
    numbers.push_back(NumberOfCudaTarget(VirtualArchFor(job.request, target)) * 10);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  std::vector<std::string> list;
  list.reserve(numbers.size());
  for (const int number : numbers) list.push_back(std::to_string(number));
  const GpuToolkit& toolkit = job.toolchain.gpu;
  const std::string major = std::to_string(toolkit.major_version);
  const std::string minor = std::to_string(toolkit.minor_version);
  std::vector<std::string> macros = {
      "-D__CUDA_ARCH_LIST__=" + Join(list, ","), "-D__CUDACC_VER_MAJOR__=" + major,
      "-D__CUDACC_VER_MINOR__=" + minor,         "-D__CUDACC_VER_BUILD__=" + BuildNumberOf(toolkit),
      "-D__CUDA_API_VER_MAJOR__=" + major,       "-D__CUDA_API_VER_MINOR__=" + minor,
      "-D__NVCC_DIAG_PRAGMA_SUPPORT__"};
  const auto define_if = [&](bool condition, const std::string& name) {
    if (condition) macros.push_back("-D" + name);
  };
  const Switches& switches = job.request.switches;
  define_if(toolkit.IsAtLeast(12, 8), "__CUDACC_DEVICE_ATOMIC_BUILTINS__");
  define_if(switches.relocatable, "__CUDACC_RDC__");
  define_if(switches.relaxed_constexpr, "__CUDACC_RELAXED_CONSTEXPR__");
  define_if(switches.extended_lambda, "__CUDACC_EXTENDED_LAMBDA__");
  define_if(llvm::is_contained(job.request.device_flags, "--device-debug"), "__CUDACC_DEBUG__");
  return macros;
}

// The toolkit's headers choose the per-thread stream by renaming the runtime's functions. The stubs
// that Clang writes for `<<<>>>` do not pass through those macros.
void LaunchOnPerThreadStream(TranslationUnit& unit) {
  llvm::Function* legacy = unit.module().getFunction("cudaLaunchKernel");
  if (legacy == nullptr ||
      !unit.compiler().getPreprocessor().isMacroDefined("__CUDART_API_PER_THREAD_DEFAULT_STREAM")) {
    return;
  }
  llvm::FunctionCallee per_thread = unit.module().getOrInsertFunction(
      "cudaLaunchKernel_ptsz", legacy->getFunctionType(), legacy->getAttributes());
  legacy->replaceUsesWithIf(per_thread.getCallee(), [&](const llvm::Use& use) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
    return call != nullptr && KernelOf(call->getFunction(), unit) != nullptr;
  });
}

class Cuda : public GpuLanguage {
 public:
  // The path keeps Clang from searching for a toolkit, since the request has found one. The SDK
  // version picks the calls that a launch turns into.
  std::vector<std::string> Flags(const Job& job) const override {
    return {"-xcuda",
            "-nogpulib",
            "--cuda-path=" + kVirtualDirectory,
            "-Xclang",
            "-target-sdk-version=12.0",
            "-fgnu-keywords",
            "-Wno-unknown-cuda-version",
            "-Wno-unknown-attributes",
            "-Wno-cuda-compat",
            "-Wno-invalid-gnu-asm-cast",
            "-U__CUDA_ARCH_LIST__",
            "-isystem" + job.toolchain.include_directory() + "/hotjit/prelude/cuda_wrappers"};
  }
  std::vector<std::string> HostPassFlags() const override { return {"--offload-arch=sm_90"}; }
  std::vector<std::string> Macros(const Job& job, Language language) const override {
    if (language == Language::kGpu) return NvccMacros(job);
    // A C++ file has targets only under `hotjit nvcc`.
    if (!job.request.dialect.stands_in || job.request.targets.empty()) return {};
    std::vector<std::string> macros = NvccMacros(job);
    macros.emplace_back("-D__NVCC__");
    return macros;
  }
  void PoseAsVendorCompiler(clang::Preprocessor& preprocessor,
                            const Origins& origins) const override {
    PoseAsNvcc(preprocessor, origins);
  }
  void CorrectLaunches(TranslationUnit& unit) const override {
    if (unit.source().is_gpu()) LaunchOnPerThreadStream(unit);
  }
  void FinishHostCode(TranslationUnit& unit) const override {
    if (unit.source().is_gpu()) NameStubsAsNvcc(unit);
  }
};

}  // namespace

const GpuLanguage& CudaLanguage() {
  static const Cuda kLanguage;
  return kLanguage;
}

}  // namespace hotjit::compiler

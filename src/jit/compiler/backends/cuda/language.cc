#include "src/jit/compiler/backends/cuda/backend.h"
#include "src/jit/compiler/backends/cuda/nvcc_identity.h"
#include "src/jit/compiler/frontend/file_system.h"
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
  return {"-D__CUDA_ARCH_LIST__=" + Join(list, ","),
          "-D__CUDACC_VER_MAJOR__=" + std::to_string(job.toolchain.gpu.major_version),
          "-D__CUDACC_VER_MINOR__=" + std::to_string(job.toolchain.gpu.minor_version)};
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
};

}  // namespace

const GpuLanguage& CudaLanguage() {
  static const Cuda kLanguage;
  return kLanguage;
}

}  // namespace hotjit::compiler

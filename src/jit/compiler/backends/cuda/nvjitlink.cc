#include "src/jit/compiler/backends/cuda/nvjitlink.h"

#include <cstdint>
#include <memory>

#include "src/jit/compiler/backends/cuda/precision.h"
#include "src/jit/compiler/device/vendor_library.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Declared here, so that hotjit builds without nvJitLink.h. Each returns 0 on success.
struct NvJitLinkApi {
  explicit NvJitLinkApi(const GpuToolkit& toolkit)
      : library(toolkit.assembler_library), major(toolkit.major_version) {}

  // The functions' names hold a version, and every release keeps those of its major version's
  // first.
  VendorLibrary::Symbol Find(const std::string& name) const {
    return library.Find("__nvJitLink" + name + "_" + std::to_string(major) + "_0");
  }

  VendorLibrary library;
  int major;

  int (*create)(void**, uint32_t, const char**) = Find("Create");
  int (*destroy)(void**) = Find("Destroy");
  int (*add)(void*, int, const void*, size_t, const char*) = Find("AddData");
  int (*complete)(void*) = Find("Complete");
  GetSize cubin_size = Find("GetLinkedCubinSize");
  GetBytes cubin = Find("GetLinkedCubin");
  GetSize ptx_size = Find("GetLinkedPtxSize");
  GetBytes ptx = Find("GetLinkedPtx");
  GetSize errors_size = Find("GetErrorLogSize");
  GetBytes errors = Find("GetErrorLog");
  GetSize remarks_size = Find("GetInfoLogSize");
  GetBytes remarks = Find("GetInfoLog");
};

std::vector<std::string> Options(const GpuToolkit& toolkit, const std::string& target,
                                 const std::vector<std::string>& flags) {
  std::vector<std::string> options = {"-arch=" + target};
  // nvJitLink's own cache would start the driver, which takes longer than assembling.
  if (toolkit.IsAtLeast(12, 5)) options.emplace_back("-no-cache");
  for (const std::string& flag : flags) {
    const std::string value = flag.substr(flag.find('=') + 1);
    if (flag.starts_with("--maxrregcount=")) options.push_back("-maxrregcount=" + value);
    if (flag.starts_with("--ptxas-options=")) options.push_back("-Xptxas=" + value);
    if (flag == "--fmad=false") options.emplace_back("-Xptxas=--fmad=false");
    if (flag == "--generate-line-info") options.emplace_back("-lineinfo");
    if (flag == "--device-debug" && IsRelocatable(flags)) options.emplace_back("-g");
    if (flag == "--device-stack-protector=true") options.push_back("-Xptxas=" + flag);
  }
  return options;
}

// The optimiser makes the PTX, so it must know what NVRTC would have done with the arithmetic.
std::vector<std::string> OptimizerOptions(const std::vector<std::string>& flags) {
  const auto option = [](const char* name, bool is_on) {
    return name + std::to_string(is_on ? 1 : 0);
  };
  const Precision precision(flags);
  return {"-lto", option("-ftz=", precision.flushes_denormals),
          option("-prec-div=", precision.divides_exactly),
          option("-prec-sqrt=", precision.takes_exact_roots), option("-fma=", precision.fuses)};
}

}  // namespace

DeviceCode LinkWithNvJitLink(const GpuToolkit& toolkit, const std::vector<LinkInput>& inputs,
                             const std::string& target, const std::vector<std::string>& flags) {
  static const NvJitLinkApi kApi(toolkit);
  DeviceCode code;
  code.target = target;
  std::vector<std::string> options = Options(toolkit, target, flags);
  if (inputs.at(0).kind == LinkInput::Kind::kLtoIr) {
    Append(options, OptimizerOptions(flags));
  } else if (IsRelocatable(flags)) {
    // Only the linker knows the registers of a kernel that calls into another source.
    options.emplace_back("-verbose");
  }
  if (code.is_ptx()) options.emplace_back("-ptx");
  void* linker = nullptr;
  int status = kApi.create(&linker, options.size(), Pointers(options).data());
  const std::unique_ptr<void*, int (*)(void**)> owner(&linker, kApi.destroy);
  for (const auto& [kind, name, bytes] : inputs) {
    if (status != 0) break;
    status = kApi.add(linker, static_cast<int>(kind), bytes.data(), bytes.size(), name.c_str());
  }
  if (status == 0) status = kApi.complete(linker);
  code.succeeded = status == 0;
  code.log = FetchText(linker, kApi.errors_size, kApi.errors) +
             FetchText(linker, kApi.remarks_size, kApi.remarks);
  if (!code.succeeded) return code;
  code.image = code.is_ptx() ? FetchText(linker, kApi.ptx_size, kApi.ptx) + '\0'
                             : Fetch(linker, kApi.cubin_size, kApi.cubin);
  return code;
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/backends/cuda/nvjitlink.h"

#include <cstdint>
#include <memory>

#include "src/jit/compiler/device/vendor_library.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

constexpr int kInputPtx = 2;

// Declared here, so that hotjit builds without nvJitLink.h. Each returns 0 on success.
struct Api {
  explicit Api(const GpuToolkit& toolkit)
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
  GetSize errors_size = Find("GetErrorLogSize");
  GetBytes errors = Find("GetErrorLog");
  GetSize remarks_size = Find("GetInfoLogSize");
  GetBytes remarks = Find("GetInfoLog");
};

}  // namespace

DeviceCode AssemblePtx(const GpuToolkit& toolkit, const std::string& ptx, const std::string& target,
                       const std::vector<std::string>& flags) {
  static const Api kApi(toolkit);
  std::vector<std::string> options = {"-arch=" + target};
  // nvJitLink's own cache would start the driver, which takes longer than assembling.
  if (toolkit.IsAtLeast(12, 5)) options.emplace_back("-no-cache");
  for (const std::string& flag : flags) {
    const std::string value = flag.substr(flag.find('=') + 1);
    if (flag.starts_with("--maxrregcount=")) options.push_back("-maxrregcount=" + value);
    if (flag.starts_with("--ptxas-options=")) options.push_back("-Xptxas=" + value);
    if (flag == "--fmad=false") options.emplace_back("-Xptxas=--fmad=false");
    if (flag == "--generate-line-info") options.emplace_back("-lineinfo");
  }
  DeviceCode code;
  code.target = target;
  void* linker = nullptr;
  int status = kApi.create(&linker, options.size(), Pointers(options).data());
  const std::unique_ptr<void*, int (*)(void**)> owner(&linker, kApi.destroy);
  if (status == 0) status = kApi.add(linker, kInputPtx, ptx.c_str(), ptx.size() + 1, "device.ptx");
  if (status == 0) status = kApi.complete(linker);
  code.succeeded = status == 0;
  code.log = FetchText(linker, kApi.errors_size, kApi.errors) +
             FetchText(linker, kApi.remarks_size, kApi.remarks);
  if (code.succeeded) code.image = Fetch(linker, kApi.cubin_size, kApi.cubin);
  return code;
}

}  // namespace hotjit::compiler

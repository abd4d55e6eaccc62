#include "src/jit/compiler/gpu/nvrtc.h"

#include <memory>

#include "src/jit/compiler/gpu/vendor_library.h"
#include "src/jit/text.h"

namespace hotjit::compiler {
namespace {

// Declared here, so that hotjit builds without nvrtc.h. Each returns 0 on success.
struct Api {
  explicit Api(const GpuToolkit& toolkit)
      : builtins(toolkit.builtins_library), nvrtc(toolkit.compiler_library) {}

  // NVRTC opens its builtins by name, and finds them if they are loaded already.
  VendorLibrary builtins;
  VendorLibrary nvrtc;

  int (*create)(void**, const char*, const char*, int, const char* const*,
                const char* const*) = nvrtc.Find("nvrtcCreateProgram");
  int (*destroy)(void**) = nvrtc.Find("nvrtcDestroyProgram");
  int (*add_name)(void*, const char*) = nvrtc.Find("nvrtcAddNameExpression");
  int (*compile)(void*, int, const char* const*) = nvrtc.Find("nvrtcCompileProgram");
  int (*lowered_name)(void*, const char*, const char**) = nvrtc.Find("nvrtcGetLoweredName");
  const char* (*error_string)(int) = nvrtc.Find("nvrtcGetErrorString");
  GetSize log_size = nvrtc.Find("nvrtcGetProgramLogSize");
  GetBytes log = nvrtc.Find("nvrtcGetProgramLog");
  GetSize cubin_size = nvrtc.Find("nvrtcGetCUBINSize");
  GetBytes cubin = nvrtc.Find("nvrtcGetCUBIN");
  GetSize ptx_size = nvrtc.Find("nvrtcGetPTXSize");
  GetBytes ptx = nvrtc.Find("nvrtcGetPTX");
};

std::vector<std::string> Options(const GpuToolkit& toolkit, const std::string& target,
                                 const std::vector<std::string>& flags) {
  // 177 is "declared but never referenced", which is true of much once the host code is gone.
  // 161 is "unrecognized #pragma", and 47 is for the limits that CCCL defines a second time.
  std::vector<std::string> options = {"--gpu-architecture=" + target,
                                      "--device-as-default-execution-space", "--device-int128",
                                      "--diag-suppress=177,161,47"};
  // NVRTC's own cache would start the driver, which takes longer than a compilation.
  if (toolkit.IsAtLeast(12, 9)) options.emplace_back("--no-cache");
  for (const std::string& directory : toolkit.include_directories) {
    options.push_back("--include-path=" + directory);
  }
  Append(options, flags);
  return options;
}

}  // namespace

DeviceCode CompileWithNvrtc(const GpuToolkit& toolkit, const DeviceSource& source,
                            const std::string& target, const std::vector<std::string>& flags) {
  // The caller's pool never hands one process a second toolkit.
  static const Api kApi(toolkit);
  std::vector<const char*> header_names;
  std::vector<const char*> header_texts;
  for (const NamedText& header : source.headers) {
    header_names.push_back(header.name.c_str());
    header_texts.push_back(header.text.c_str());
  }
  void* program = nullptr;
  int status =
      kApi.create(&program, source.main.c_str(), "/hotjit-in-memory/device.cu",
                  static_cast<int>(header_names.size()), header_texts.data(), header_names.data());
  const std::unique_ptr<void*, int (*)(void**)> owner(&program, kApi.destroy);
  for (const std::string& name : source.names) {
    if (status == 0) status = kApi.add_name(program, name.c_str());
  }
  const std::vector<std::string> options = Options(toolkit, target, flags);
  if (status == 0)
    status = kApi.compile(program, static_cast<int>(options.size()), Pointers(options).data());

  DeviceCode code;
  code.target = target;
  code.log = FetchText(program, kApi.log_size, kApi.log);
  for (const std::string& name : source.names) {
    const char* symbol = "";
    if (status == 0) status = kApi.lowered_name(program, name.c_str(), &symbol);
    code.symbols.emplace_back(symbol);
  }
  code.succeeded = status == 0;
  if (!code.succeeded) {
    if (code.log.empty()) code.log = kApi.error_string(status);
  } else if (code.is_ptx()) {
    code.image = Fetch(program, kApi.ptx_size, kApi.ptx);
  } else {
    code.image = Fetch(program, kApi.cubin_size, kApi.cubin);
  }
  return code;
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/gpu/nvrtc.h"

#include <dlfcn.h>

#include <memory>
#include <stdexcept>

#include "src/jit/text.h"

namespace hotjit::compiler {
namespace {

void* OpenLibrary(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  if (library == nullptr) throw std::runtime_error(std::string("cannot load NVRTC: ") + dlerror());
  return library;
}

// Declared here, so that hotjit builds without nvrtc.h. Each returns 0 on success.
class Api {
 public:
  // NVRTC opens its builtins by name, and finds them if they are loaded already.
  explicit Api(const GpuToolkit& toolkit)
      : library_((OpenLibrary(toolkit.builtins_library), OpenLibrary(toolkit.compiler_library))) {}

 private:
  struct Symbol {
    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
    void* address;
  };

  Symbol Find(const std::string& name) const {
    void* address = dlsym(library_, ("nvrtc" + name).c_str());
    if (address == nullptr) throw std::runtime_error(std::string("cannot use NVRTC: ") + dlerror());
    return {address};
  }

  void* library_;

 public:
  using GetSize = int (*)(void*, size_t*);
  using GetBytes = int (*)(void*, char*);

  int (*create)(void**, const char*, const char*, int, const char* const*,
                const char* const*) = Find("CreateProgram");
  int (*destroy)(void**) = Find("DestroyProgram");
  int (*add_name)(void*, const char*) = Find("AddNameExpression");
  int (*compile)(void*, int, const char* const*) = Find("CompileProgram");
  int (*lowered_name)(void*, const char*, const char**) = Find("GetLoweredName");
  const char* (*error_string)(int) = Find("GetErrorString");
  GetSize log_size = Find("GetProgramLogSize");
  GetBytes log = Find("GetProgramLog");
  GetSize cubin_size = Find("GetCUBINSize");
  GetBytes cubin = Find("GetCUBIN");
  GetSize ptx_size = Find("GetPTXSize");
  GetBytes ptx = Find("GetPTX");
};

std::string Fetch(void* program, Api::GetSize get_size, Api::GetBytes get_bytes) {
  size_t size = 0;
  if (get_size(program, &size) != 0) return "";
  std::string bytes(size, '\0');
  return size > 0 && get_bytes(program, bytes.data()) == 0 ? bytes : "";
}

std::vector<std::string> Options(const GpuToolkit& toolkit, const std::string& target,
                                 const std::vector<std::string>& flags) {
  // 177 is "declared but never referenced", which is true of much once the host code is gone.
  // 161 is "unrecognized #pragma", and 47 is for the limits that CCCL defines a second time.
  std::vector<std::string> options = {"--gpu-architecture=" + target,
                                      "--device-as-default-execution-space", "--device-int128",
                                      "--diag-suppress=177,161,47"};
  // NVRTC's own cache would start the driver, which takes longer than a compilation.
  if (toolkit.major_version * 100 + toolkit.minor_version >= 1209)
    options.emplace_back("--no-cache");
  for (const std::string& directory : toolkit.include_directories) {
    options.push_back("--include-path=" + directory);
  }
  Append(options, flags);
  return options;
}

}  // namespace

DeviceCode CompileWithNvrtc(const GpuToolkit& toolkit, const DeviceSource& source,
                            const std::vector<std::string>& names, const std::string& target,
                            const std::vector<std::string>& flags) {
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
  for (const std::string& name : names) {
    if (status == 0) status = kApi.add_name(program, name.c_str());
  }
  const std::vector<std::string> options = Options(toolkit, target, flags);
  if (status == 0)
    status = kApi.compile(program, static_cast<int>(options.size()), Pointers(options).data());

  DeviceCode code;
  code.target = target;
  code.log = Fetch(program, kApi.log_size, kApi.log).c_str();  // NOLINT: drops the final NUL
  for (const std::string& name : names) {
    const char* symbol = "";
    if (status == 0) status = kApi.lowered_name(program, name.c_str(), &symbol);
    code.symbols.emplace_back(symbol);
  }
  code.succeeded = status == 0;
  if (!code.succeeded) {
    if (code.log.empty()) code.log = kApi.error_string(status);
  } else if (target.starts_with("compute_")) {
    code.image = Fetch(program, kApi.ptx_size, kApi.ptx);
  } else {
    code.image = Fetch(program, kApi.cubin_size, kApi.cubin);
  }
  return code;
}

}  // namespace hotjit::compiler

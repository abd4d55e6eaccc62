#include "src/jit/compiler/backends/cuda/nvrtc.h"

#include "src/jit/compiler/device/rtc_program.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

struct Api {
  explicit Api(const GpuToolkit& toolkit)
      : builtins(toolkit.builtins_library), rtc(toolkit.compiler_library, "nvrtc") {}

  // NVRTC opens its builtins by name, and finds them if they are loaded already.
  VendorLibrary builtins;
  RtcApi rtc;

  int (*add_name)(void*, const char*) = rtc.Find("AddNameExpression");
  int (*lowered_name)(void*, const char*, const char**) = rtc.Find("GetLoweredName");
  int (*count_archs)(int*) = rtc.Find("GetNumSupportedArchs");
  int (*list_archs)(int*) = rtc.Find("GetSupportedArchs");
  GetSize cubin_size = rtc.Find("GetCUBINSize");
  GetBytes cubin = rtc.Find("GetCUBIN");
  GetSize ptx_size = rtc.Find("GetPTXSize");
  GetBytes ptx = rtc.Find("GetPTX");
};

const Api& Load(const GpuToolkit& toolkit) {
  // The caller's pool never hands one process a second toolkit.
  static const Api kApi(toolkit);
  return kApi;
}

bool HasOwnArch(const DeviceTarget& target) { return VirtualArchOf(target.name) == target.arch; }

// Options gives the assembler a second target on purpose, so its remark on that is no news.
std::string WithoutRemarkOnTarget(std::string log) {
  const size_t remark = log.find("incompatible redefinition for option 'gpu-name'");
  if (remark == std::string::npos) return log;
  const size_t line = log.rfind('\n', remark) + 1;
  return log.erase(line, log.find('\n', remark) + 1 - line);
}

std::vector<std::string> Options(const GpuToolkit& toolkit, const DeviceTarget& target,
                                 const std::vector<std::string>& flags) {
  // 177 is "declared but never referenced", which is true of much once the host code is gone.
  // 161 is "unrecognized #pragma", and 47 is for the limits that CCCL defines a second time.
  std::vector<std::string> options = {
      "--gpu-architecture=" +
          (HasOwnArch(target) ? target.name : "sm" + target.arch.substr(target.arch.find('_'))),
      "--device-as-default-execution-space", "--device-int128", "--diag-suppress=177,161,47"};
  // NVRTC's own cache would start the driver, which takes longer than a compilation.
  if (toolkit.IsAtLeast(12, 9)) options.emplace_back("--no-cache");
  for (const std::string& directory : toolkit.include_directories) {
    options.push_back("--include-path=" + directory);
  }
  // NVRTC has one option for both the PTX's architecture and the cubin's. To make them differ, the
  // assembler is given a second, and heeds the last.
  if (!HasOwnArch(target)) options.push_back("--ptxas-options=-arch=" + target.name);
  Append(options, flags);
  return options;
}

}  // namespace

std::vector<int> ArchsOfNvrtc(const GpuToolkit& toolkit) {
  const Api& api = Load(toolkit);
  int count = 0;
  api.count_archs(&count);
  std::vector<int> archs(count);
  api.list_archs(archs.data());
  return archs;
}

DeviceCode CompileWithNvrtc(const GpuToolkit& toolkit, const Slice& slice,
                            const DeviceTarget& target, const std::vector<std::string>& flags) {
  const Api& api = Load(toolkit);
  RtcProgram program(api.rtc, {"/hotjit-in-memory/device.cu", slice.main}, slice.headers);
  for (const SlicedEntity& entity : slice.entities) {
    if (!entity.is_managed) program.Call(api.add_name, entity.address.c_str());
  }
  program.Compile(Options(toolkit, target, flags));

  DeviceCode code;
  code.target = target.name;
  for (const SlicedEntity& entity : slice.entities) {
    // NVRTC cannot be asked for a managed variable's name.
    const char* symbol = entity.clang_symbol.c_str();
    if (!entity.is_managed) program.Call(api.lowered_name, entity.address.c_str(), &symbol);
    code.symbols.emplace_back(symbol);
  }
  code.succeeded = program.succeeded();
  code.log = HasOwnArch(target) ? program.Log() : WithoutRemarkOnTarget(program.Log());
  code.ptx = program.Output(api.ptx_size, api.ptx);
  code.image = code.is_ptx() ? code.ptx : program.Output(api.cubin_size, api.cubin);
  for (const SlicedEntity& entity : slice.entities) {
    const std::string name =
        code.is_ptx() ? " " + entity.clang_symbol : '\0' + entity.clang_symbol + '\0';
    if (!code.succeeded || !entity.is_managed || code.image.find(name) != std::string::npos)
      continue;
    code.succeeded = false;
    code.log = "error: the __managed__ variable '" + entity.address.substr(3) +
               "' must have external linkage";
  }
  return code;
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/backends/cuda/nvrtc.h"

#include <llvm/Demangle/Demangle.h>

#include <mutex>

#include "src/jit/compiler/backends/cuda/assembler_errors.h"
#include "src/jit/compiler/backends/cuda/fixed_addresses.h"
#include "src/jit/compiler/backends/cuda/nvjitlink.h"
#include "src/jit/compiler/backends/cuda/nvrtc_heap.h"
#include "src/jit/compiler/backends/cuda/nvrtc_hints.h"
#include "src/jit/compiler/backends/cuda/ptx.h"
#include "src/jit/compiler/device/rtc_program.h"
#include "src/jit/compiler/threads.h"
#include "src/jit/compiler/words.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

constexpr const char* kMainName = "/hotjit-in-memory/device.cu";
constexpr const char* kHeadName = "hotjit_head.h";
// NVRTC precompiles the directives up to this pragma.
constexpr const char* kUseHead = "#include \"hotjit_head.h\"\n#pragma nv_hdrstop\n";
constexpr int kHeapExhausted = 14;

RtcApi LoadIntoSlot(const std::string& path) {
  const LibrarySlot slot;
  return {path, "nvrtc"};
}

struct Api {
  explicit Api(const GpuToolkit& toolkit)
      : rtc(LoadIntoSlot(toolkit.compiler_library)), builtins(toolkit.builtins_library) {
    if (!toolkit.IsAtLeast(12, 8) || !LibrarySlot::Holds(reinterpret_cast<void*>(rtc.compile)))
      return;
    int (*set_heap_size)(size_t) = rtc.Find("SetPCHHeapSize");
    if (set_heap_size(kFixedHeapBytes) == 0) precompile_status = rtc.Find("GetPCHCreateStatus");
  }

  RtcApi rtc;
  // NVRTC opens its builtins by name, and finds them if they are loaded already.
  VendorLibrary builtins;
  int (*precompile_status)(void*) = nullptr;  // null if it cannot precompile

  int (*add_name)(void*, const char*) = rtc.Find("AddNameExpression");
  int (*lowered_name)(void*, const char*, const char**) = rtc.Find("GetLoweredName");
  int (*count_archs)(int*) = rtc.Find("GetNumSupportedArchs");
  int (*list_archs)(int*) = rtc.Find("GetSupportedArchs");
  GetSize cubin_size = rtc.Find("GetCUBINSize");
  GetBytes cubin = rtc.Find("GetCUBIN");
  GetSize lto_ir_size = rtc.Find("GetLTOIRSize");
  GetBytes lto_ir = rtc.Find("GetLTOIR");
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
  const bool is_lto_ir = target.name.starts_with("lto_");
  const std::string own_target = is_lto_ir ? target.arch : target.name;
  // 177 is "declared but never referenced", which is true of much once the host code is gone.
  // 161 is "unrecognized #pragma", and 47 is for the limits that CCCL defines a second time.
  std::vector<std::string> options = {
      "--gpu-architecture=" +
          (HasOwnArch(target) ? own_target : "sm" + target.arch.substr(target.arch.find('_'))),
      "--device-as-default-execution-space", "--device-int128", "--diag-suppress=177,161,47",
      "-DCUDA_DOUBLE_MATH_FUNCTIONS"};
  // NVRTC's own cache would start the driver, which takes longer than a compilation.
  if (toolkit.IsAtLeast(12, 9)) options.emplace_back("--no-cache");
  for (const std::string& directory : toolkit.include_directories) {
    options.push_back("--include-path=" + directory);
  }
  // NVRTC has one option for both the PTX's architecture and the cubin's. To make them differ, the
  // assembler is given a second, and heeds the last.
  if (!HasOwnArch(target)) options.push_back("--ptxas-options=-arch=" + target.name);
  if (is_lto_ir) options.emplace_back("--dlink-time-opt");
  if (toolkit.IsAtLeast(12, 8) && NumberOfCudaTarget(target.arch) >= 100)
    options.emplace_back("--device-float128");
  Append(options, flags);
  // A launch from device code needs the runtime's declarations, though it names none of them.
  if (IsRelocatable(flags)) std::erase(options, "--minimal");
  if (target.wants_lines && !llvm::is_contained(flags, "--generate-line-info"))
    options.emplace_back("--generate-line-info");
  return options;
}

// NVRTC cannot be asked for a managed variable's symbol. A private one differs from Clang's by the
// namespaces that NVRTC makes up for it. Empty if the code has no such variable.
std::string FindManagedVariable(const SlicedEntity& entity, const std::string& ptx) {
  for (const auto& [name, symbol] : ReadPtxSymbols(ptx)) {
    if (!symbol.is_managed) continue;
    std::string address = "&";
    for (const std::string& scope : Split(llvm::demangle(name), ":")) {
      if (!StartsWithAny(scope, {"_INTERNAL_", "(anonymous"})) address += "::" + scope;
    }
    if (name == entity.clang_symbol || address == entity.address) return name;
  }
  return "";
}

DeviceCode CompileOnce(const GpuToolkit& toolkit, const Slice& slice, const DeviceTarget& target,
                       const std::vector<std::string>& flags, const std::string& precompiled_head) {
  const Api& api = Load(toolkit);
  NamedText main = {kMainName, slice.main};
  std::vector<NamedText> headers = slice.headers;
  std::vector<std::string> options = Options(toolkit, target, flags);
  if (!precompiled_head.empty() && !target.wants_lines) {
    main.text.insert(0, kUseHead + std::string("#line 1\n"));
    headers.push_back({kHeadName, slice.head.text});
    Append(options, {"--pch-messages=false", "--use-pch=" + precompiled_head});
  }
  RtcProgram program(api.rtc, main, headers);
  for (const SlicedEntity& entity : slice.entities) {
    if (!entity.is_managed) program.Call(api.add_name, entity.address.c_str());
  }
  program.Compile(options);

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
  if (code.is_lto_ir()) {
    code.image = program.Output(api.lto_ir_size, api.lto_ir);
    return code;
  }
  code.image = code.is_ptx() ? code.ptx : program.Output(api.cubin_size, api.cubin);
  for (const auto [entity, symbol] : llvm::zip(slice.entities, code.symbols)) {
    if (!code.succeeded || !entity.is_managed) continue;
    symbol = FindManagedVariable(entity, code.ptx);
    if (!symbol.empty()) continue;
    code.succeeded = false;
    code.log = "error: the __managed__ variable '" + entity.address.substr(3) +
               "' must have external linkage, or be used by device code";
  }
  return code;
}

}  // namespace

void StartLoadingNvrtc(const GpuToolkit& toolkit) {
  static std::once_flag started;
  std::call_once(started, [&] {
    const std::future<void> loaded = RunInBackground([toolkit] { Load(toolkit); });
    while (!LibrarySlot::IsTaken() &&
           loaded.wait_for(std::chrono::microseconds(100)) != std::future_status::ready) {
    }
  });
}

std::string DescribeNvrtcLayout(const GpuToolkit& toolkit) {
  const Api& api = Load(toolkit);
  if (api.precompile_status == nullptr) return "";
  return toolkit.compiler_library + " at " +
         std::to_string(reinterpret_cast<uintptr_t>(api.rtc.compile));
}

Precompiled PrecompileWithNvrtc(const GpuToolkit& toolkit, const SliceHead& head,
                                const DeviceTarget& target, const std::vector<std::string>& flags,
                                const std::string& path) {
  const Api& api = Load(toolkit);
  std::vector<NamedText> headers = head.headers;
  headers.push_back({kHeadName, head.text});
  RtcProgram program(api.rtc, {kMainName, kUseHead}, headers);
  std::vector<std::string> options = Options(toolkit, target, flags);
  Append(options, {"--pch-messages=false", "--create-pch=" + path});
  program.Compile(options);
  // An error that names no line is about the disk or the memory.
  if (!program.succeeded()) {
    return HasAnyPart(program.Log(), {"): error", "): catastrophic error"})
               ? Precompiled::kRefused
               : Precompiled::kFailedThisTime;
  }
  program.Call(api.precompile_status);
  if (program.status() == kHeapExhausted) return Precompiled::kRefused;
  return program.succeeded() && IsHeapAtFixedAddress() ? Precompiled::kWritten
                                                       : Precompiled::kFailedThisTime;
}

std::vector<int> ArchsOfNvrtc(const GpuToolkit& toolkit) {
  const Api& api = Load(toolkit);
  int count = 0;
  api.count_archs(&count);
  std::vector<int> archs(count);
  api.list_archs(archs.data());
  return archs;
}

DeviceCode CompileWithNvrtc(const GpuToolkit& toolkit, const Slice& slice,
                            const DeviceTarget& target, const std::vector<std::string>& flags,
                            const std::string& precompiled_head) {
  DeviceCode code = CompileOnce(toolkit, slice, target, flags, precompiled_head);
  if (code.succeeded) return code;
  code.is_past_front_end = HasAnyPart("\n" + code.log, {"\nptxas "});
  std::vector<Problem> errors = LocateMisspeltInstructions(code, slice);
  if (errors.empty() && BlamesLineOfPtx(code.log) && !target.is_optional) {
    // NVRTC keeps no PTX after a failure, and line information changes the numbers of its lines.
    const DeviceCode ptx =
        CompileOnce(toolkit, slice, {target.arch, target.arch, false, true}, flags, "");
    const DeviceCode again =
        CompileOnce(toolkit, slice, {target.name, target.arch, false, true}, flags, "");
    errors = LocatePtxErrors(again, ptx.image, slice);
  }
  if (!errors.empty() && !errors[0].place.file.empty()) code.log = AsNvrtcLog(errors);
  code.log = AddRemedies(code.log, slice, IsRelocatable(flags));
  return code;
}

}  // namespace hotjit::compiler

#include "src/jit/compiler/backends/hip/hiprtc.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>

#include <mutex>

#include "src/jit/compiler/backends/hip/code_object.h"
#include "src/jit/compiler/backends/hip/switches.h"
#include "src/jit/compiler/device/rtc_program.h"

namespace hotjit::compiler {
namespace {

// The built-in header has a partial namespace std, and makes int64_t a `long long` where the host
// has `long`. It is read with these names changed.
constexpr const char* kShadowedNames[] = {"std", "int64_t", "uint64_t"};

struct Api {
  explicit Api(const GpuToolkit& toolkit)
      : comgr(toolkit.assembler_library),
        builtins(toolkit.builtins_library),
        rtc(toolkit.compiler_library, "hiprtc") {}

  // hiprtc opens these two by name, and finds them if they are loaded already.
  VendorLibrary comgr;
  VendorLibrary builtins;
  RtcApi rtc;

  int (*count_isas)(size_t*) = comgr.Find("amd_comgr_get_isa_count");
  int (*isa_name)(size_t, const char**) = comgr.Find("amd_comgr_get_isa_name");
  const char* header = builtins.Find("__hipRTC_header");
  const unsigned* header_size = builtins.Find("__hipRTC_header_size");
  GetSize code_size = rtc.Find("GetCodeSize");
  GetBytes code = rtc.Find("GetCode");
};

const Api& Load(const GpuToolkit& toolkit) {
  // The caller's pool never hands one process a second toolkit.
  static const Api kApi(toolkit);
  return kApi;
}

llvm::DenseSet<llvm::StringRef> WordsIn(llvm::StringRef text) {
  const auto is_letter = [](char letter) { return llvm::isAlnum(letter) || letter == '_'; };
  llvm::DenseSet<llvm::StringRef> words;
  while (!(text = text.drop_until(is_letter)).empty()) {
    const llvm::StringRef word = text.take_while(is_letter);
    words.insert(word);
    text = text.drop_front(word.size());
  }
  return words;
}

std::string PointerName(size_t index) { return "hotjit_kernel_" + std::to_string(index); }

// A use by host code instantiates each entity and exports it, as under hipcc. A pointer to each
// kernel then shows its symbol: hiprtc's own name expressions fail for overloads, and on older
// releases for templates.
std::string NameEntities(const std::vector<SlicedEntity>& entities) {
  std::string uses;
  std::string pointers;
  for (size_t i = 0; i < entities.size(); ++i) {
    const std::string address = "(const void*)" + entities[i].address;
    uses += "  use(" + address + ");\n";
    if (!entities[i].is_kernel) continue;
    pointers +=
        "extern \"C\" __device__ const void* const " + PointerName(i) + " = " + address + ";\n";
  }
  return "void hotjit_host_uses(void use(const void*)) {\n" + uses + "}\n" + pointers;
}

}  // namespace

bool HiprtcKnows(const GpuToolkit& toolkit, const std::string& processor) {
  const Api& api = Load(toolkit);
  size_t count = 0;
  api.count_isas(&count);
  for (size_t i = 0; i < count; ++i) {
    const char* name = "";
    api.isa_name(i, &name);
    if (llvm::StringRef(name).ends_with("--" + processor)) return true;
  }
  return false;
}

bool HiprtcMentions(const GpuToolkit& toolkit, llvm::StringRef name) {
  const Api& api = Load(toolkit);
  static const llvm::DenseSet<llvm::StringRef> kWords = WordsIn({api.header, *api.header_size});
  return kWords.contains(name);
}

std::string BeginHiprtcSource() {
  std::string text = "#undef __HIPCC_RTC__\n";
  for (const char* name : kShadowedNames) text += std::string("#undef ") + name + "\n";
  return text;
}

DeviceCode CompileWithHiprtc(const GpuToolkit& toolkit, const Slice& slice,
                             const std::string& target, const std::vector<std::string>& flags) {
  const Api& api = Load(toolkit);
  // comgr resets LLVM's global options for each compilation, and aborts if two overlap.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  // With -nostdinc it can read only what it is handed, all of which is recorded.
  std::vector<std::string> options = {"--offload-arch=" + target, "-nostdinc",
                                      "-Wno-c++11-narrowing"};
  // hipcc compiles for workgroup processors, and hiprtc by default for compute units. ROCm 5's
  // hiprtc keeps its default, since it inlines nothing otherwise.
  if (target.starts_with("gfx1") && toolkit.major_version > 5) options.emplace_back("-mno-cumode");
  for (const std::string name : kShadowedNames) options.push_back("-D" + name + "=hiprtc_" + name);
  std::set<std::string> switches;
  FindHipSwitches(slice.main, switches);
  for (const NamedText& header : slice.headers) FindHipSwitches(header.text, switches);
  std::string text;
  for (const std::string& name : switches) {
    // Only the built-in header sees this one. The slice goes on to define its own.
    options.push_back("-D" + name);
    text += "#undef " + name + "\n";
  }
  Append(options, flags);
  text += slice.main + NameEntities(slice.entities);
  RtcProgram program(api.rtc, {"device.hip", text}, slice.headers);
  program.Compile(options);

  DeviceCode code{
      program.succeeded(), program.Log(), target, program.Output(api.code_size, api.code), {}, {}};
  code.is_past_front_end = code.log.find("lld: error: ") != std::string::npos;
  if (!code.succeeded) return code;
  code.kernels = ReadKernels(code.image);
  std::map<std::string, std::string> pointees = ReadFunctionPointers(code.image);
  for (size_t i = 0; i < slice.entities.size(); ++i) {
    const SlicedEntity& entity = slice.entities[i];
    // hiprtc is another release of Clang. It may mangle a function template differently, so a
    // kernel's symbol is read from the code. A variable's is the same in all releases.
    code.symbols.push_back(entity.is_kernel ? pointees[PointerName(i)] : entity.clang_symbol);
  }
  return code;
}

}  // namespace hotjit::compiler

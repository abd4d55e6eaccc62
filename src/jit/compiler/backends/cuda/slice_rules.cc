#include "src/jit/compiler/backends/cuda/slice_rules.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "src/jit/compiler/parse/translation_unit.h"
#include "src/jit/compiler/slice/stand_ins.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Toolkit headers include these, and need no more from them than NVRTC has built in.
constexpr const char* kEmptyHeaders[] = {"stdlib.h", "stdio.h",  "string.h", "stddef.h", "math.h",
                                         "assert.h", "memory.h", "time.h",   "limits.h"};

bool IsNumberHeader(const std::string& name) { return StartsWithAny(name, {"cuda_fp", "cuda_bf"}); }

bool IsDeviceHeader(const std::string& name) {
  return IsNumberHeader(name) ||
         StartsWithAny(name, {"cuda_pipeline", "cuda_awbarrier", "cooperative_groups", "cub/",
                              "cuda/", "nv/", "curand_", "crt/mma", "crt/device_fp128"}) ||
         IsOneOf(name, {"mma.h", "cuComplex.h", "math_constants.h"});
}

std::string Corrected(llvm::StringRef line) {
  static const llvm::Regex kTypedef(
      "((typedef|using u?int64_t *=) (signed|unsigned) long) long( u?int64_t)?;");
  static const llvm::Regex kLimit("(define U?INT64_M(IN|AX) +U?)LLONG");
  static const llvm::Regex kFast("((= |typedef )u?)int(16|32)_t");
  // LLVM's regular expressions are slow, so most lines are kept from them.
  if (line.contains("long long") && line.contains(';')) return kTypedef.sub("\\1\\4;", line);
  if (line.contains("int_fast")) return kFast.sub("\\1int64_t", line);
  return line.contains("LLONG") ? kLimit.sub("\\1LONG", line) : line.str();
}

// Under NVRTC, libcu++ has a std::tuple_size and a std::tuple_element of its own. They must agree
// with the real ones, which have no pack of parameters and are specialised for const already.
void CorrectTupleTraits(std::string& text) {
  for (const char* trait : {"tuple_size", "tuple_element"}) {
    const size_t pack = text.find(std::string("... _Tp>\nstruct ") + trait + ";");
    if (pack != std::string::npos) text.erase(pack, 3);
  }
  constexpr std::string_view kWithoutLibrary = "#if _CCCL_FREESTANDING()";
  if (const size_t at = text.find(kWithoutLibrary); at != std::string::npos)
    text.insert(at + kWithoutLibrary.size(), " && !defined(HOTJIT_HAS_STANDARD_LIBRARY)");
}

// The first four make int64_t a `long long` under NVRTC alone, and int_fast32_t an `int`. Both are
// a `long` for the host and for nvcc, so the slice gets corrected copies.
void AddCorrectedHeaders(const TranslationUnit& unit, std::vector<NamedText>& headers) {
  for (const char* name :
       {"cuda/std/cstdint", "cuda/std/__cuda/cstdint_prelude.h", "cuda_awbarrier_helpers.h",
        "cuda_pipeline_helpers.h", "cuda/std/__tuple_dir/structured_bindings.h",
        "cuda/std/__tuple_dir/tuple_size.h", "cuda/std/__tuple_dir/tuple_element.h"}) {
    cache::InputRecorder& recorder = unit.session().recorder;
    const std::optional<Header> header = unit.origins().Resolve(name, "", recorder);
    if (!header) continue;
    std::string text;
    for (const llvm::StringRef line : llvm::split(*recorder.Read(header->path), '\n'))
      text += Corrected(line) + "\n";
    if (HasAnyPart(name, {"tuple"})) CorrectTupleTraits(text);
    headers.push_back({name, text});
  }
}

class NvrtcRules : public SliceRules {
 public:
  const Names& names() const override {
    static const Names kNames = {
        .title = "NVRTC",
        .is_strict = true,
        .stand_ins = {"dependent_launch.cuh", "gcc_functions.cuh", "throw.cuh"},
        .standard_support = {"gcc_functions.cuh"},
        .namespaces = {"cub"},
        .renamed_macros = {"__GNUC", "__NVCC__", "__CUDACC_RTC_", "__cplusplus",
                           "__SIZEOF_INT128__", "_GLIBCXX_"},
    };
    return kNames;
  }

  bool HasBuiltIn(const GpuToolkit& /*toolkit*/, llvm::StringRef /*name*/) const override {
    return true;
  }
  bool HasBuiltInMacros() const override { return true; }

  std::string DeviceMacros(const std::string& target) const override {
    return "#define __CUDA_ARCH__ " + std::to_string(NumberOfCudaTarget(target) * 10) + "\n";
  }

  HeaderUse UseOf(const Header& header) const override {
    const std::string& name = header.name;
    if (name.starts_with("cub/device/")) return HeaderUse::kWithheld;
    if (header.origin == Origin::kToolkit) {
      if (IsOneOf(name, {"cuda.h", "curand.h", "cub/cub.cuh", "library_types.h"}))
        return HeaderUse::kOnDemand;
      // NVRTC has the definitions of the number types built in, and cannot read their files.
      if (IsNumberHeader(name) && name.ends_with(".hpp")) return HeaderUse::kOnDemand;
      if (IsDeviceHeader(name)) return HeaderUse::kIncluded;
    }
    return StartsWithAny(name, {"crt/", "sm_", "vector_", "device_", "texture_", "surface_",
                                "driver_types", "builtin_types", "host_", "__clang_cuda_"})
               ? HeaderUse::kBuiltIn
               : HeaderUse::kWithheld;
  }

  std::string PublicHeaderFor(const Header& header) const override {
    const std::string& name = header.name;
    if (header.origin != Origin::kToolkit) return "";
    if (IsNumberHeader(name)) return name.substr(0, name.find('.')) + ".h";
    if (name.starts_with("curand")) return "curand_kernel.h";
    if (name.starts_with("cub/")) return name.starts_with("cub/device/") ? "" : name;
    return IsOneOf(name, {"cuComplex.h", "math_constants.h", "cuda.h", "library_types.h"}) ? name
                                                                                           : "";
  }

  std::string BeginSlice(const TranslationUnit& unit, bool includes_toolkit,
                         std::vector<NamedText>& headers) const override {
    if (includes_toolkit) {
      for (const char* name : kEmptyHeaders) headers.push_back({name, ""});
      headers.push_back({"stdint.h", ReadStandIn(unit.session(), "stdint.cuh")});
      AddCorrectedHeaders(unit, headers);
    }
    // NVRTC refuses a function that is marked __host__ alone. Without the mark, it counts as a
    // device function, which does no harm unless it is called.
    // The last is for CUTLASS, which must declare std::tuple_size as the toolkit does.
    return std::string("#undef __host__\n#define __host__\n#define __extension__\n") +
           "#define HOTJIT_T class" +
           (unit.session().job.toolchain.gpu.IsAtLeast(12, 5) ? "\n" : "...\n");
  }
};

}  // namespace

const SliceRules& NvrtcSliceRules() {
  static const NvrtcRules kRules;
  return kRules;
}

}  // namespace hotjit::compiler

#include "src/jit/variants/element_types.h"

#include <hotjit/templates.h>

namespace hotjit {
namespace {

constexpr DLDataType kHalf = {kDLFloat, 16, 1};
constexpr DLDataType kBFloat16 = {kDLBfloat, 16, 1};
constexpr DLDataType kComplex64 = {kDLComplex, 64, 1};
constexpr DLDataType kComplex128 = {kDLComplex, 128, 1};

std::vector<ElementType> OwnTypesOf(const std::string& language) {
  if (language == "cuda") {
    return {{kHalf, "__half", "cuda_fp16.h", "half"},
            {kBFloat16, "__nv_bfloat16", "cuda_bf16.h", "nv_bfloat16"},
            {{kDLFloat8_e4m3fn, 8, 1}, "__nv_fp8_e4m3", "cuda_fp8.h"},
            {{kDLFloat8_e5m2, 8, 1}, "__nv_fp8_e5m2", "cuda_fp8.h"},
            {{kDLFloat8_e8m0fnu, 8, 1}, "__nv_fp8_e8m0", "cuda_fp8.h"},
            {kComplex64, "cuda::std::complex<float>", "cuda/std/complex"},
            {kComplex128, "cuda::std::complex<double>", "cuda/std/complex"}};
  }
  std::vector<ElementType> types = {{kComplex64, "std::complex<float>", "complex"},
                                    {kComplex128, "std::complex<double>", "complex"}};
  if (language == "hip") {
    types.insert(types.end(),
                 {{kHalf, "__half", "hip/hip_fp16.h", "half"},
                  {kBFloat16, "hip_bfloat16", "hip/hip_bfloat16.h"},
                  {{kDLFloat8_e4m3fn, 8, 1}, "__hip_fp8_e4m3", "hip/hip_fp8.h"},
                  {{kDLFloat8_e5m2, 8, 1}, "__hip_fp8_e5m2", "hip/hip_fp8.h"},
                  {{kDLFloat8_e4m3fnuz, 8, 1}, "__hip_fp8_e4m3_fnuz", "hip/hip_fp8.h"},
                  {{kDLFloat8_e5m2fnuz, 8, 1}, "__hip_fp8_e5m2_fnuz", "hip/hip_fp8.h"}});
  } else {
    types.insert(types.end(), {{kHalf, "_Float16"}, {kBFloat16, "__bf16"}});
  }
  return types;
}

}  // namespace

std::vector<ElementType> ElementTypesOf(const std::string& language) {
  std::vector<ElementType> types = OwnTypesOf(language);
#define HOTJIT_TYPE(name) {DTypeOf<name>(), #name}
  types.insert(types.end(), {HOTJIT_TYPE(bool), HOTJIT_TYPE(signed char), HOTJIT_TYPE(short),
                             HOTJIT_TYPE(int), HOTJIT_TYPE(long), HOTJIT_TYPE(unsigned char),
                             HOTJIT_TYPE(unsigned short), HOTJIT_TYPE(unsigned),
                             HOTJIT_TYPE(unsigned long), HOTJIT_TYPE(float), HOTJIT_TYPE(double)});
#undef HOTJIT_TYPE
  return types;
}

std::string SpellElementType(DLDataType dtype, const std::string& language) {
  for (const ElementType& type : ElementTypesOf(language)) {
    if (type.dtype == dtype) return type.spelling;
  }
  return "";
}

}  // namespace hotjit

// Comparing and naming DLPack's data types and devices.
#ifndef HOTJIT_DTYPE_H_
#define HOTJIT_DTYPE_H_

#include <dlpack/dlpack.h>
#include <hotjit/export.h>

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

// The vendors' names, declared so that no vendor header is needed.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __nv_fp8_e8m0;
struct hip_bfloat16;
struct __hip_bfloat16;
struct __hip_fp8_e4m3;
struct __hip_fp8_e5m2;
struct __hip_fp8_e4m3_fnuz;
struct __hip_fp8_e5m2_fnuz;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

constexpr bool operator==(DLDataType a, DLDataType b) {
  return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}
constexpr bool operator!=(DLDataType a, DLDataType b) { return !(a == b); }
constexpr bool operator==(DLDevice a, DLDevice b) {
  return a.device_type == b.device_type && a.device_id == b.device_id;
}
constexpr bool operator!=(DLDevice a, DLDevice b) { return !(a == b); }

namespace hotjit {

HOTJIT_API std::string ToString(DLDataType dtype);  // "float16"
HOTJIT_API std::string ToString(DLDevice device);   // "cuda:1"

// The inverses of ToString. They throw Error for an unknown name.
HOTJIT_API DLDataType ParseDType(std::string_view name);
HOTJIT_API DLDevice ParseDevice(std::string_view name);

// kDLCUDA or kDLROCM for memory that belongs to a GPU.
inline std::optional<DLDeviceType> GpuTypeOf(DLDevice device) {
  if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged) return kDLCUDA;
  if (device.device_type == kDLROCM) return kDLROCM;
  return std::nullopt;
}

namespace detail {
template <class T, class... Choices>
inline constexpr bool kIsOneOf = (std::is_same_v<T, Choices> || ...);
template <class T>
inline constexpr bool kIsBFloat16 = kIsOneOf<T,
#if defined(__BFLT16_MAX__) || (defined(__clang__) && __clang_major__ >= 17)
                                             __bf16,
#endif
                                             __nv_bfloat16, hip_bfloat16, __hip_bfloat16>;
template <class T, class = void>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<T, std::void_t<decltype(T().imag())>> = true;
}  // namespace detail

// The data type of a tensor whose elements are T.
template <class T>
constexpr DLDataType DTypeOf() {
  using Bare = std::remove_cv_t<T>;
  constexpr uint8_t kBits = sizeof(Bare) * 8;
  if constexpr (std::is_same_v<Bare, bool>) {
    return {kDLBool, kBits, 1};
  } else if constexpr (std::is_enum_v<Bare>) {
    return DTypeOf<std::underlying_type_t<Bare>>();
  } else if constexpr (std::is_integral_v<Bare>) {
    return {std::is_signed_v<Bare> ? kDLInt : kDLUInt, kBits, 1};
  } else if constexpr (std::is_same_v<Bare, float> || std::is_same_v<Bare, double> ||
#ifdef __FLT16_MAX__
                       std::is_same_v<Bare, _Float16> ||
#endif
                       std::is_same_v<Bare, __half>) {
    return {kDLFloat, kBits, 1};
  } else if constexpr (detail::kIsBFloat16<Bare>) {
    return {kDLBfloat, kBits, 1};
  } else if constexpr (detail::kIsOneOf<Bare, __nv_fp8_e4m3, __hip_fp8_e4m3>) {
    return {kDLFloat8_e4m3fn, kBits, 1};
  } else if constexpr (detail::kIsOneOf<Bare, __nv_fp8_e5m2, __hip_fp8_e5m2>) {
    return {kDLFloat8_e5m2, kBits, 1};
  } else if constexpr (std::is_same_v<Bare, __nv_fp8_e8m0>) {
    return {kDLFloat8_e8m0fnu, kBits, 1};
  } else if constexpr (std::is_same_v<Bare, __hip_fp8_e4m3_fnuz>) {
    return {kDLFloat8_e4m3fnuz, kBits, 1};
  } else if constexpr (std::is_same_v<Bare, __hip_fp8_e5m2_fnuz>) {
    return {kDLFloat8_e5m2fnuz, kBits, 1};
  } else {
    static_assert(detail::kIsComplex<Bare>, "this type has no dtype; cast data_ptr() instead");
    return {kDLComplex, kBits, 1};
  }
}

}  // namespace hotjit

#endif  // HOTJIT_DTYPE_H_

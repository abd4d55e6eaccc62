// c10::Half and c10::BFloat16, with torch's layout, conversions and result types.
// Provides: Half BFloat16.
// Needs: limits.
// Uses: __half __nv_bfloat16.

#ifndef __HIP__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace c10 {

#define HOTJIT_INLINE __host__ __device__ __forceinline__
#define HOTJIT_BITS(Number)                               \
  unsigned short x;                                       \
  struct from_bits_t {};                                  \
  static constexpr from_bits_t from_bits() { return {}; } \
  Number() = default;                                     \
  constexpr Number(unsigned short bits, from_bits_t) : x(bits) {}

struct alignas(2) Half {
  HOTJIT_BITS(Half)
  HOTJIT_INLINE Half(float value) : x(__half_as_ushort(__float2half(value))) {}
  HOTJIT_INLINE Half(const __half& value) : x(__half_as_ushort(value)) {}
  HOTJIT_INLINE operator float() const { return __half2float(__ushort_as_half(x)); }
  HOTJIT_INLINE operator __half() const { return __ushort_as_half(x); }
};

struct alignas(2) BFloat16 {
  HOTJIT_BITS(BFloat16)
#if !defined(__HIP__) && __CUDA_ARCH__ >= 800
  HOTJIT_INLINE BFloat16(float value) : x(__bfloat16_as_ushort(__float2bfloat16(value))) {}
#else
  HOTJIT_INLINE BFloat16(float value) {
    const unsigned bits = __builtin_bit_cast(unsigned, value);
    x = value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
#endif
#ifdef __HIP__
  HOTJIT_INLINE operator float() const { return __builtin_bit_cast(float, unsigned{x} << 16); }
#else
  HOTJIT_INLINE BFloat16(const __nv_bfloat16& value) : x(__bfloat16_as_ushort(value)) {}
  HOTJIT_INLINE operator float() const { return __bfloat162float(__ushort_as_bfloat16(x)); }
  HOTJIT_INLINE explicit operator __nv_bfloat16() const { return __ushort_as_bfloat16(x); }
#endif
};

// A float or a double widens the result. An integer is first rounded to the narrow type.
// clang-format off
#define HOTJIT_OPERATOR(T, op) \
  HOTJIT_INLINE T operator op(const T& a, const T& b) { return float(a) op float(b); } \
  HOTJIT_INLINE float operator op(T a, float b) { return float(a) op b; } \
  HOTJIT_INLINE float operator op(float a, T b) { return a op float(b); } \
  HOTJIT_INLINE double operator op(T a, double b) { return double(float(a)) op b; } \
  HOTJIT_INLINE double operator op(double a, T b) { return a op double(float(b)); } \
  HOTJIT_INLINE T operator op(T a, int b) { return a op T(float(b)); } \
  HOTJIT_INLINE T operator op(int a, T b) { return T(float(a)) op b; } \
  HOTJIT_INLINE T operator op(T a, long b) { return a op T(float(b)); } \
  HOTJIT_INLINE T operator op(long a, T b) { return T(float(a)) op b; } \
  HOTJIT_INLINE T& operator op##=(T& a, const T& b) { return a = a op b; } \
  HOTJIT_INLINE float& operator op##=(float& a, const T& b) { return a op##= float(b); }
#define HOTJIT_ARITHMETIC(T) \
  HOTJIT_OPERATOR(T, +) HOTJIT_OPERATOR(T, -) HOTJIT_OPERATOR(T, *) HOTJIT_OPERATOR(T, /)
HOTJIT_ARITHMETIC(Half)
HOTJIT_ARITHMETIC(BFloat16)
HOTJIT_INLINE Half operator-(const Half& a) { return __hneg(__ushort_as_half(a.x)); }
HOTJIT_INLINE BFloat16 operator-(const BFloat16& a) { return -float(a); }
__device__ inline Half __ldg(const Half* from) { return {::__ldg(&from->x), Half::from_bits()}; }
__device__ inline BFloat16 __ldg(const BFloat16* from) { return {::__ldg(&from->x), BFloat16::from_bits()}; }
// clang-format on

}  // namespace c10

#define HOTJIT_LIMITS(T, bits, exponent, largest, least, step, endless, not_a_number) \
  template <>                                                                         \
  struct std::numeric_limits<T> : std::hotjit_real_limits<bits, exponent> {           \
    static constexpr T max() { return {largest, T::from_bits()}; }                    \
    static constexpr T min() { return {least, T::from_bits()}; }                      \
    static constexpr T lowest() { return {largest | 0x8000, T::from_bits()}; }        \
    static constexpr T epsilon() { return {step, T::from_bits()}; }                   \
    static constexpr T infinity() { return {endless, T::from_bits()}; }               \
    static constexpr T quiet_NaN() { return {not_a_number, T::from_bits()}; }         \
    static constexpr T denorm_min() { return {1, T::from_bits()}; }                   \
  };
HOTJIT_LIMITS(c10::Half, 11, 16, 0x7BFF, 0x0400, 0x1400, 0x7C00, 0x7E00)
HOTJIT_LIMITS(c10::BFloat16, 8, 128, 0x7F7F, 0x0080, 0x3C00, 0x7F80, 0x7FC0)

#undef HOTJIT_LIMITS
#undef HOTJIT_ARITHMETIC
#undef HOTJIT_OPERATOR
#undef HOTJIT_BITS
#undef HOTJIT_INLINE

// The intrinsics and annotations that nvcc and NVRTC have, and Clang's CUDA headers lack.
// The name starts with "device_", like those of the toolkit's headers that NVRTC has built in.
#ifndef HOTJIT_PRELUDE_CUDA_WRAPPERS_DEVICE_NV_INTRINSICS_H_
#define HOTJIT_PRELUDE_CUDA_WRAPPERS_DEVICE_NV_INTRINSICS_H_

#include <device_nv_atomics.h>

// The loads and stores with cache hints. Clang has only some, so cuda.h has put those aside.
#pragma push_macro("__SM_32_INTRINSICS_HPP__")
#undef __SM_32_INTRINSICS_HPP__
#define __ldg __hotjit_unused_ldg
#define __funnelshift_l __hotjit_unused_l
#define __funnelshift_lc __hotjit_unused_lc
#define __funnelshift_r __hotjit_unused_r
#define __funnelshift_rc __hotjit_unused_rc
#include <sm_32_intrinsics.hpp>
#undef __ldg
#undef __funnelshift_l
#undef __funnelshift_lc
#undef __funnelshift_r
#undef __funnelshift_rc
#pragma pop_macro("__SM_32_INTRINSICS_HPP__")

#define HOTJIT_INLINE __device__ __forceinline__

// Clang or the toolkit declares these, and neither defines them.
extern "C" {
__device__ double __nv_nan(const signed char* tag);
__device__ float __nv_nanf(const signed char* tag);
__device__ void* __cuda_syscall_aligned_malloc(size_t size, size_t alignment);

HOTJIT_INLINE unsigned short __nv_bswap16_impl(unsigned short x) { return __builtin_bswap16(x); }
HOTJIT_INLINE unsigned __nv_bswap32_impl(unsigned x) { return __builtin_bswap32(x); }
HOTJIT_INLINE unsigned long long __nv_bswap64_impl(unsigned long long x) {
  return __builtin_bswap64(x);
}

HOTJIT_INLINE unsigned __nv_isGridConstant_impl(const void* address) {
  unsigned result;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(result)
      : "l"(address));
  return result;
}
}

static HOTJIT_INLINE double nan(const char* tag) { return __nv_nan((const signed char*)tag); }
static HOTJIT_INLINE float nanf(const char* tag) { return __nv_nanf((const signed char*)tag); }
static HOTJIT_INLINE int __signbit(double x) { return __signbitd(x); }

static HOTJIT_INLINE void* __nv_aligned_device_malloc(size_t size, size_t alignment) {
  return __cuda_syscall_aligned_malloc(size, alignment);
}

static HOTJIT_INLINE float __tanhf(float x) {
#if __CUDA_ARCH__ >= 750
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return tanhf(x);
#endif
}

#if CUDA_VERSION >= 13010
// Their angles are in turns.
static HOTJIT_INLINE float __sin2pif(float x) {
  asm("sin.approx.2pi.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
static HOTJIT_INLINE float __cos2pif(float x) {
  asm("cos.approx.2pi.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
static HOTJIT_INLINE void __sincos2pif(float x, float* sine, float* cosine) {
  *sine = __sin2pif(x);
  *cosine = __cos2pif(x);
}
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
// Clang's is unsigned, which would make a negative sum large.
static HOTJIT_INLINE int __reduce_add_sync(unsigned mask, int value) {
  return (int)__reduce_add_sync(mask, (unsigned)value);
}
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
// For any type of 16 bytes.
#define HOTJIT_WIDE_ATOMICS(suffix, scope)                                          \
  template <class T, class = char[sizeof(T) == 16 && alignof(T) >= 16 ? 1 : -1]>    \
  static HOTJIT_INLINE T atomicCAS##suffix(T* address, T expected, T desired) {     \
    __nv_atomic_compare_exchange(address, &expected, &desired, false, 0, 0, scope); \
    return expected;                                                                \
  }                                                                                 \
  template <class T, class = char[sizeof(T) == 16 && alignof(T) >= 16 ? 1 : -1]>    \
  static HOTJIT_INLINE T atomicExch##suffix(T* address, T value) {                  \
    __nv_atomic_exchange(address, &value, &value, 0, scope);                        \
    return value;                                                                   \
  }
HOTJIT_WIDE_ATOMICS(, __NV_THREAD_SCOPE_DEVICE)
HOTJIT_WIDE_ATOMICS(_block, __NV_THREAD_SCOPE_BLOCK)
HOTJIT_WIDE_ATOMICS(_system, __NV_THREAD_SCOPE_SYSTEM)
#undef HOTJIT_WIDE_ATOMICS
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 1000
// Arithmetic on two floats at once.
#define HOTJIT_PAIR(x) "l"(__builtin_bit_cast(unsigned long long, x))
#define HOTJIT_ON_PAIRS(instruction, operands, ...)                               \
  unsigned long long result;                                                      \
  if (__nvvm_reflect("__CUDA_FTZ")) {                                             \
    asm(instruction ".ftz.f32x2 %0, " operands ";" : "=l"(result) : __VA_ARGS__); \
  } else {                                                                        \
    asm(instruction ".f32x2 %0, " operands ";" : "=l"(result) : __VA_ARGS__);     \
  }                                                                               \
  return __builtin_bit_cast(float2, result)
#define HOTJIT_PAIR_FUNCTIONS(rounding, mode)                                                   \
  static HOTJIT_INLINE float2 __fadd2_##rounding(float2 x, float2 y) {                          \
    HOTJIT_ON_PAIRS("add." mode, "%1, %2", HOTJIT_PAIR(x), HOTJIT_PAIR(y));                     \
  }                                                                                             \
  static HOTJIT_INLINE float2 __fmul2_##rounding(float2 x, float2 y) {                          \
    HOTJIT_ON_PAIRS("mul." mode, "%1, %2", HOTJIT_PAIR(x), HOTJIT_PAIR(y));                     \
  }                                                                                             \
  static HOTJIT_INLINE float2 __ffma2_##rounding(float2 x, float2 y, float2 z) {                \
    HOTJIT_ON_PAIRS("fma." mode, "%1, %2, %3", HOTJIT_PAIR(x), HOTJIT_PAIR(y), HOTJIT_PAIR(z)); \
  }
HOTJIT_PAIR_FUNCTIONS(rn, "rn")
HOTJIT_PAIR_FUNCTIONS(rz, "rz")
HOTJIT_PAIR_FUNCTIONS(rd, "rm")
HOTJIT_PAIR_FUNCTIONS(ru, "rp")
#undef HOTJIT_PAIR_FUNCTIONS
#undef HOTJIT_ON_PAIRS
#undef HOTJIT_PAIR
#endif

#undef HOTJIT_INLINE

// Clang ignores two of these, and needs arguments for the third. The annotations become attributes
// of the kernel in the device pass.
#undef __maxnreg__
#undef __block_size__
#undef __cluster_dims__
#ifdef __CUDA_ARCH__
#define __hotjit_sizes(...) __VA_ARGS__
#define __hotjit_block_size(block, cluster, ...)                       \
  __attribute__((annotate("nvvm.reqntid", __hotjit_sizes block),       \
                 annotate("nvvm.cluster_dim", __hotjit_sizes cluster), \
                 annotate("nvvm.blocksareclusters")))
#define __block_size__(...) __hotjit_block_size(__VA_ARGS__, (1, 1, 1), )
#define __cluster_dims__(...) __attribute__((annotate("nvvm.cluster_dim", __VA_ARGS__ + 0)))
#define __maxnreg__(count) __attribute__((annotate("nvvm.maxnreg", count)))
#else
#define __block_size__(...)
#define __cluster_dims__(...)
#define __maxnreg__(count)
#endif

// Cooperative groups have clusters only if they are told that the compiler does.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

// nvcc wraps an extended lambda in a class that libraries must treat with care. Clang does not.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

#endif  // HOTJIT_PRELUDE_CUDA_WRAPPERS_DEVICE_NV_INTRINSICS_H_

// Included before the host half of every CUDA source.
#ifndef HOTJIT_PRELUDE_CUDA_H_
#define HOTJIT_PRELUDE_CUDA_H_

// Clang's stand-in for what nvcc includes by itself. It must come first.
#include <__clang_cuda_runtime_wrapper.h>
#define HOTJIT_PAST_CLANG_WRAPPER

#include <assert.h>
#include <math.h>

// Clang ignores __managed__ in CUDA. The section tells hotjit which variables to register as
// managed.
#undef __managed__
#define __managed__ __attribute__((device, section(".hotjit_managed")))

// Two of nvcc's built-ins, for Clang's device back end. They ignore their scope argument and use
// the widest scope, which is correct for every narrower one.
#ifdef __CUDA_ARCH__
enum {
  __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
  __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST,
};
#define __nv_atomic_load_n(address, order, ...) __atomic_load_n(address, order)
#define __nv_atomic_store_n(address, value, order, ...) __atomic_store_n(address, value, order)
#endif

namespace hotjit::detail {
// As fmin and fmax, these prefer a number to a NaN.
template <class T>
T Min(T a, T b) {
  return a < b || b != b ? a : b;
}
template <class T>
T Max(T a, T b) {
  return a > b || b != b ? a : b;
}
}  // namespace hotjit::detail

// nvcc gives host code these overloads too; Clang has them for device code alone.
#define HOTJIT_HOST_MIN_MAX(Result, A, B)                                            \
  __host__ inline Result min(A a, B b) { return hotjit::detail::Min<Result>(a, b); } \
  __host__ inline Result max(A a, B b) { return hotjit::detail::Max<Result>(a, b); }
#define HOTJIT_HOST_MIN_MAX_MIXED(Low, High) \
  HOTJIT_HOST_MIN_MAX(Low, Low, Low)         \
  HOTJIT_HOST_MIN_MAX(High, High, High)      \
  HOTJIT_HOST_MIN_MAX(High, Low, High)       \
  HOTJIT_HOST_MIN_MAX(High, High, Low)

HOTJIT_HOST_MIN_MAX_MIXED(int, unsigned)
HOTJIT_HOST_MIN_MAX_MIXED(long, unsigned long)
HOTJIT_HOST_MIN_MAX_MIXED(long long, unsigned long long)
HOTJIT_HOST_MIN_MAX_MIXED(float, double)

#undef HOTJIT_HOST_MIN_MAX_MIXED
#undef HOTJIT_HOST_MIN_MAX

#endif  // HOTJIT_PRELUDE_CUDA_H_

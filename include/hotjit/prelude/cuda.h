// Included before the host half of every CUDA source.
#ifndef HOTJIT_PRELUDE_CUDA_H_
#define HOTJIT_PRELUDE_CUDA_H_

// The toolkit's own versions of these take the place of Clang's, which lack some types.
#define __ldcg __hotjit_clangs_ldcg
#define __ldcs __hotjit_clangs_ldcs
#define __ldcv __hotjit_clangs_ldcv
#define __stwt __hotjit_clangs_stwt

// Clang's stand-in for what nvcc includes by itself. It must come first.
#include <__clang_cuda_runtime_wrapper.h>
#define HOTJIT_PAST_CLANG_WRAPPER

#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt

#include <assert.h>
#include <device_nv_intrinsics.h>
#include <math.h>

// Clang ignores __managed__ in CUDA. The section tells hotjit which variables to register as
// managed.
#undef __managed__
#define __managed__ __attribute__((device, section(".hotjit_managed")))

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

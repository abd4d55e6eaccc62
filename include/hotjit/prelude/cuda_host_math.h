// CUDA's own math functions, which nvcc gives host code too. Clang has them for device code alone.
#ifndef HOTJIT_PRELUDE_CUDA_HOST_MATH_H_
#define HOTJIT_PRELUDE_CUDA_HOST_MATH_H_

#include <math.h>

#include <type_traits>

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

// The sine of pi times x, some quarter turns further on. Reducing x first is exact.
inline double SineOfTurns(double x, int quarter_turns) {
  const double halves = nearbyint(2 * remainder(x, 2));
  const long double rest = (remainder(x, 2) - halves / 2) * 3.141592653589793238462643383279503L;
  if (x - x != 0) return x - x;
  const int quadrant = (static_cast<int>(halves) + quarter_turns) & 3;
  const double size = quadrant % 2 == 0 ? sinl(rest) : cosl(rest);
  return quadrant < 2 ? size : 0 - size;
}

}  // namespace hotjit::detail

#define HOTJIT_HOST_MIN_MAX(prefix, Result, A, B)                                            \
  __host__ inline Result prefix##min(A a, B b) { return hotjit::detail::Min<Result>(a, b); } \
  __host__ inline Result prefix##max(A a, B b) { return hotjit::detail::Max<Result>(a, b); }
#define HOTJIT_HOST_MIN_MAX_MIXED(Low, High) \
  HOTJIT_HOST_MIN_MAX(, Low, Low, Low)       \
  HOTJIT_HOST_MIN_MAX(, High, High, High)    \
  HOTJIT_HOST_MIN_MAX(, High, Low, High)     \
  HOTJIT_HOST_MIN_MAX(, High, High, Low)

HOTJIT_HOST_MIN_MAX_MIXED(int, unsigned)
HOTJIT_HOST_MIN_MAX_MIXED(long, unsigned long)
HOTJIT_HOST_MIN_MAX_MIXED(long long, unsigned long long)
HOTJIT_HOST_MIN_MAX_MIXED(float, double)
HOTJIT_HOST_MIN_MAX(u, unsigned, unsigned, unsigned)
HOTJIT_HOST_MIN_MAX(ll, long long, long long, long long)
HOTJIT_HOST_MIN_MAX(ull, unsigned long long, unsigned long long, unsigned long long)

// Templates, so that a source's own definition of one wins, and Clang's for the device stays.
#define HOTJIT_HOST_FUNCTION(name, result)                                                 \
  template <class = void>                                                                  \
  __host__ double name(double x) {                                                         \
    return result;                                                                         \
  }                                                                                        \
  template <class = void>                                                                  \
  __host__ float name##f(float narrow) {                                                   \
    const double x = narrow;                                                               \
    return static_cast<float>(result);                                                     \
  }                                                                                        \
  template <class T, class = typename std::enable_if<std::is_same<T, float>::value>::type> \
  __host__ float name(T x) {                                                               \
    return name##f(x);                                                                     \
  }

HOTJIT_HOST_FUNCTION(rsqrt, 1 / sqrt(x))
HOTJIT_HOST_FUNCTION(rcbrt, 1 / cbrt(x))
HOTJIT_HOST_FUNCTION(sinpi, hotjit::detail::SineOfTurns(x, 0))
HOTJIT_HOST_FUNCTION(cospi, hotjit::detail::SineOfTurns(x, 1))
HOTJIT_HOST_FUNCTION(normcdf, erfc(-x* M_SQRT1_2) / 2)

#undef HOTJIT_HOST_FUNCTION
#undef HOTJIT_HOST_MIN_MAX_MIXED
#undef HOTJIT_HOST_MIN_MAX

#endif  // HOTJIT_PRELUDE_CUDA_HOST_MATH_H_

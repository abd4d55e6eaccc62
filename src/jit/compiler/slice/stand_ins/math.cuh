// <cmath> as nvcc and hipcc have it: in std too, with integers and mixed types promoted to double.
// The real header cannot serve, since its overloads clash with those that NVRTC has built in.
// Provides: abs acos acosf acosh acoshf asin asinf asinh asinhf atan atan2 atan2f atanf atanh
// atanhf cbrt cbrtf ceil ceilf copysign copysignf cos cosf cosh coshf erf erfc erfcf erff exp exp2
// exp2f expf expm1 expm1f fabs fabsf fdim fdimf floor floorf fma fmaf fmax fmaxf fmin fminf fmod
// fmodf fpclassify frexp frexpf hypot hypotf ilogb ilogbf isfinite isgreater isgreaterequal isinf
// isless islessequal islessgreater isnan isnormal isunordered labs ldexp ldexpf lerp lgamma lgammaf
// llabs llrint llrintf llround llroundf log log10 log10f log1p log1pf log2 log2f logb logbf logf
// lrint lrintf lround lroundf modf modff nan nanf nearbyint nearbyintf nextafter nextafterf pow
// powf remainder remainderf remquo remquof rint rintf round roundf scalbln scalblnf scalbn scalbnf
// signbit sin sinf sinh sinhf sqrt sqrtf tan tanf tanh tanhf tgamma tgammaf trunc truncf.

#define HOTJIT_IN_STD(name) \
  namespace std {           \
  using ::name;             \
  }

#ifdef __HIP__
// hiprtc's overloads are hipcc's already.
#define HOTJIT_UNARY HOTJIT_IN_STD
#define HOTJIT_BINARY HOTJIT_IN_STD
#define HOTJIT_FIRST_OF_TWO(name, Second) HOTJIT_IN_STD(name)
namespace std {
using ::isfinite, ::isinf, ::isnan, ::signbit;
}
#else

namespace hotjit_math {

// Each has `type` only for what it accepts, which keeps the templates below from other types.
// clang-format off
template <class T> struct Integer {};
template <class T> struct Number : Integer<T> {};
template <> struct Number<float> { using type = double; };
template <> struct Number<double> { using type = double; };
#define HOTJIT_INTEGER(T) template <> struct Integer<T> { using type = double; };
HOTJIT_INTEGER(bool) HOTJIT_INTEGER(char) HOTJIT_INTEGER(signed char) HOTJIT_INTEGER(short)
HOTJIT_INTEGER(int) HOTJIT_INTEGER(long) HOTJIT_INTEGER(long long) HOTJIT_INTEGER(unsigned char)
HOTJIT_INTEGER(unsigned short) HOTJIT_INTEGER(unsigned) HOTJIT_INTEGER(unsigned long)
HOTJIT_INTEGER(unsigned long long)
#undef HOTJIT_INTEGER
// clang-format on

}  // namespace hotjit_math

#define HOTJIT_UNARY(name)                                           \
  template <class T, class = typename hotjit_math::Integer<T>::type> \
  __forceinline__ auto name(T x) {                                   \
    return name(double(x));                                          \
  }                                                                  \
  HOTJIT_IN_STD(name)
#define HOTJIT_BINARY(name)                                                  \
  template <class A, class B, class = typename hotjit_math::Number<A>::type, \
            class = typename hotjit_math::Number<B>::type>                   \
  __forceinline__ double name(A a, B b) {                                    \
    return name(double(a), double(b));                                       \
  }                                                                          \
  HOTJIT_IN_STD(name)
#define HOTJIT_FIRST_OF_TWO(name, Second)                            \
  template <class T, class = typename hotjit_math::Integer<T>::type> \
  __forceinline__ double name(T x, Second second) {                  \
    return name(double(x), second);                                  \
  }                                                                  \
  HOTJIT_IN_STD(name)

// NVRTC's own pow(float, int) is a float, and its isnan and the like are ints. An overload cannot
// be taken back, so these get other names.
__forceinline__ float hotjit_pow(float a, float b) { return pow(a, b); }
__forceinline__ double hotjit_pow(double a, double b) { return pow(a, b); }
#define HOTJIT_PREDICATE(name, for_integers)                         \
  __forceinline__ bool hotjit_##name(float x) { return name(x); }    \
  __forceinline__ bool hotjit_##name(double x) { return name(x); }   \
  template <class T, class = typename hotjit_math::Integer<T>::type> \
  constexpr bool hotjit_##name(T x) {                                \
    return for_integers;                                             \
  }                                                                  \
  HOTJIT_IN_STD(hotjit_##name)
HOTJIT_PREDICATE(isfinite, true)
HOTJIT_PREDICATE(isinf, false)
HOTJIT_PREDICATE(isnan, false)
HOTJIT_PREDICATE(signbit, x < T(0))
#define pow hotjit_pow
#define isfinite hotjit_isfinite
#define isinf hotjit_isinf
#define isnan hotjit_isnan
#define signbit hotjit_signbit

template <class A, class B, class C, class = typename hotjit_math::Number<A>::type,
          class = typename hotjit_math::Number<B>::type,
          class = typename hotjit_math::Number<C>::type>
__forceinline__ double fma(A a, B b, C c) {
  return fma(double(a), double(b), double(c));
}
template <class A, class B, class = typename hotjit_math::Number<A>::type,
          class = typename hotjit_math::Number<B>::type>
__forceinline__ double remquo(A a, B b, int* quotient) {
  return remquo(double(a), double(b), quotient);
}
#endif

// clang-format off
HOTJIT_UNARY(acos) HOTJIT_UNARY(acosh) HOTJIT_UNARY(asin) HOTJIT_UNARY(asinh) HOTJIT_UNARY(atan)
HOTJIT_UNARY(atanh) HOTJIT_UNARY(cbrt) HOTJIT_UNARY(ceil) HOTJIT_UNARY(cos) HOTJIT_UNARY(cosh)
HOTJIT_UNARY(erf) HOTJIT_UNARY(erfc) HOTJIT_UNARY(exp) HOTJIT_UNARY(exp2) HOTJIT_UNARY(expm1)
HOTJIT_UNARY(fabs) HOTJIT_UNARY(floor) HOTJIT_UNARY(ilogb) HOTJIT_UNARY(lgamma)
HOTJIT_UNARY(llrint) HOTJIT_UNARY(llround) HOTJIT_UNARY(log) HOTJIT_UNARY(log10)
HOTJIT_UNARY(log1p) HOTJIT_UNARY(log2) HOTJIT_UNARY(logb) HOTJIT_UNARY(lrint) HOTJIT_UNARY(lround)
HOTJIT_UNARY(nearbyint) HOTJIT_UNARY(rint) HOTJIT_UNARY(round) HOTJIT_UNARY(sin) HOTJIT_UNARY(sinh)
HOTJIT_UNARY(sqrt) HOTJIT_UNARY(tan) HOTJIT_UNARY(tanh) HOTJIT_UNARY(tgamma) HOTJIT_UNARY(trunc)
HOTJIT_BINARY(atan2) HOTJIT_BINARY(copysign) HOTJIT_BINARY(fdim) HOTJIT_BINARY(fmax)
HOTJIT_BINARY(fmin) HOTJIT_BINARY(fmod) HOTJIT_BINARY(hypot) HOTJIT_BINARY(nextafter)
HOTJIT_BINARY(pow) HOTJIT_BINARY(remainder)
HOTJIT_FIRST_OF_TWO(frexp, int*) HOTJIT_FIRST_OF_TWO(ldexp, int) HOTJIT_FIRST_OF_TWO(scalbn, int)
HOTJIT_FIRST_OF_TWO(scalbln, long)

namespace std {
using ::abs, ::labs, ::llabs, ::fma, ::modf, ::nan, ::remquo, ::acosf, ::acoshf, ::asinf, ::asinhf,
    ::atanf, ::atanhf, ::atan2f, ::cbrtf, ::ceilf, ::copysignf, ::cosf, ::coshf, ::erff, ::erfcf,
    ::expf, ::exp2f, ::expm1f, ::fabsf, ::fdimf, ::floorf, ::fmaf, ::fmaxf, ::fminf, ::fmodf,
    ::frexpf, ::hypotf, ::ilogbf, ::ldexpf, ::lgammaf, ::llrintf, ::llroundf, ::logf, ::log10f,
    ::log1pf, ::log2f, ::logbf, ::lrintf, ::lroundf, ::modff, ::nanf, ::nearbyintf, ::nextafterf,
    ::powf, ::remainderf, ::remquof, ::rintf, ::roundf, ::scalblnf, ::scalbnf, ::sinf, ::sinhf,
    ::sqrtf, ::tanf, ::tanhf, ::tgammaf, ::truncf;
}  // namespace std
// clang-format on

// Templates, so that they cost nothing unless they are called.
namespace std {

#define HOTJIT_COMPARISON(name, result)                    \
  template <class A, class B>                              \
  constexpr auto name(A a, B b) -> decltype(bool(a * b)) { \
    return result;                                         \
  }
HOTJIT_COMPARISON(isgreater, a > b)
HOTJIT_COMPARISON(isgreaterequal, a >= b)
HOTJIT_COMPARISON(isless, a < b)
HOTJIT_COMPARISON(islessequal, a <= b)
HOTJIT_COMPARISON(islessgreater, a<b || a> b)
HOTJIT_COMPARISON(isunordered, a != a || b != b)
#undef HOTJIT_COMPARISON

// The values are glibc's FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL and FP_NORMAL.
template <class T, class = decltype(T() * 1.0)>
constexpr int fpclassify(T x) {
  if constexpr (T(0.5) == 0 || T(0.5) == 1) {
    return x == 0 ? 2 : 4;
  } else {
    constexpr T kLeast = sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022;
    constexpr T kMost = sizeof(T) == 4 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023;
    const T size = x < 0 ? -x : x;
    return x != x ? 0 : size > kMost ? 1 : x == 0 ? 2 : size < kLeast ? 3 : 4;
  }
}

template <class T, class = decltype(T() * 1.0)>
constexpr bool isnormal(T x) {
  return fpclassify(x) == 4;
}

template <class A, class B, class C>
__device__ auto hypot(A a, B b, C c) -> decltype(fma(a, b, c)) {
  if constexpr (sizeof(fma(a, b, c)) == 4) {
    return norm3df(a, b, c);
  } else {
    return norm3d(a, b, c);
  }
}

#if __cplusplus > 201703L
template <class A, class B, class C>
constexpr auto lerp(A from, B to, C part) noexcept {
  using T = decltype(fma(from, to, part));
  const T a = from, b = to, t = part;
  // The first form is exact at both ends, and the second is monotonic.
  if ((a <= 0 && b >= 0) || (a >= 0 && b <= 0)) return t * b + (1 - t) * a;
  if (t == 1) return b;
  const T x = a + t * (b - a);
  const bool is_past_b = (t > 1) == (b > a);
  return is_past_b ? (b < x ? x : b) : (b > x ? x : b);
}
#endif

}  // namespace std

// <math.h> makes std::lerp global, where it beats a source's own template. These are templates too,
// so that a source's plain function of this name is not ambiguous.
#if __cplusplus > 201703L
template <class = void>
constexpr float lerp(float from, float to, float part) noexcept {
  return std::lerp(from, to, part);
}
template <class = void>
constexpr double lerp(double from, double to, double part) noexcept {
  return std::lerp(from, to, part);
}
#endif

#undef HOTJIT_PREDICATE
#undef HOTJIT_FIRST_OF_TWO
#undef HOTJIT_BINARY
#undef HOTJIT_UNARY
#undef HOTJIT_IN_STD

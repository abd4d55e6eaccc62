// <cmath> as nvcc and hipcc have it: in std too, with integers and mixed types promoted to double.
// Provides: abs labs llabs acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2
// expm1 fabs floor ilogb lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint
// rint round sin sinh sqrt tan tanh tgamma trunc isfinite isinf isnan signbit atan2 copysign fdim
// fmax fmin fmod hypot nextafter pow remainder fma frexp ldexp scalbn scalbln modf remquo
// acosf asinf atanf atan2f ceilf cosf coshf erff expf exp2f fabsf floorf fmaf fmaxf fminf fmodf
// logf log2f log10f log1pf powf roundf sinf sinhf sqrtf tanf tanhf truncf.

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
using ::abs, ::labs, ::llabs, ::fma, ::modf, ::remquo, ::acosf, ::asinf, ::atanf, ::atan2f, ::ceilf,
    ::cosf, ::coshf, ::erff, ::expf, ::exp2f, ::fabsf, ::floorf, ::fmaf, ::fmaxf, ::fminf, ::fmodf,
    ::logf, ::log2f, ::log10f, ::log1pf, ::powf, ::roundf, ::sinf, ::sinhf, ::sqrtf, ::tanf, ::tanhf,
    ::truncf;
}  // namespace std
// clang-format on

#undef HOTJIT_PREDICATE
#undef HOTJIT_FIRST_OF_TWO
#undef HOTJIT_BINARY
#undef HOTJIT_UNARY
#undef HOTJIT_IN_STD

// Makes the math functions constexpr, as they are under g++. Only a source that needs it gets this.
//
// Each function gains a twin, which Clang prefers because of its enable_if attribute. At run time
// the twin calls the original.
#ifndef HOTJIT_PRELUDE_CONSTANT_MATH_H_
#define HOTJIT_PRELUDE_CONSTANT_MATH_H_

#include <hotjit/prelude/quad_math.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>

namespace hotjit_math {

// The type that <cmath> computes in, for arguments of these.
template <class... T>
using Promoted =
    std::enable_if_t<(std::is_arithmetic_v<T> && ...),
                     decltype((std::conditional_t<std::is_floating_point_v<T>, T, double>() +
                               ...))>;

constexpr Quad Finite(Quad x) { return __builtin_isfinite(x) ? x : NoConstantValue(); }

// As under g++, a result that overflows or underflows is no constant.
template <class T>
constexpr T Narrow(Quad exact) {
  const T rounded = static_cast<T>(Finite(exact));
  if (rounded == 0 && exact != 0) NoConstantValue();
  return static_cast<T>(Finite(rounded));
}

template <class T>
constexpr Quad Nextafter(T x, T y) {
  if (x == y) return y;
  if (Abs(Finite(x)) <= std::numeric_limits<T>::min() || y != y) return NoConstantValue();
  const Quad direction = y > x ? 1 : -1;
  // The steps below a power of two are half as long as those above.
  const int exponent = Exponent(x + direction * Abs(x) * 0x1p-100Q);
  return x + Ldexp(direction, exponent + 1 - std::numeric_limits<T>::digits);
}

}  // namespace hotjit_math

// The condition holds for every call, and not where an address is taken. That stays the original's.
#define HOTJIT_PREFERRED noexcept __attribute__((enable_if(__builtin_is_constant_evaluated(), "")))

// It is declared before the twins, and so does not see them.
#define HOTJIT_ORIGINAL(name)                 \
  namespace hotjit_math {                     \
  template <class... T>                       \
  constexpr auto original_##name(T... list) { \
    return std::name(list...);                \
  }                                           \
  }

#define HOTJIT_TWIN(Type, twin, name, parameters, arguments, value) \
  constexpr auto twin(HOTJIT_##parameters(Type)) HOTJIT_PREFERRED { \
    using namespace hotjit_math;                                    \
    using T [[maybe_unused]] = Type;                                \
    if (__builtin_is_constant_evaluated()) return value;            \
    return original_##name arguments;                               \
  }

// libstdc++'s <math.h> makes the overloads global. If it comes later, it finds the twins itself.
#ifdef _GLIBCXX_MATH_H
#define HOTJIT_AS_IN_MATH_H(name) using std::name;
#else
#define HOTJIT_AS_IN_MATH_H(name)
#endif

#define HOTJIT_X(T) T x
#define HOTJIT_XY(T) T x, T y
#define HOTJIT_XYZ(T) T x, T y, T z
#define HOTJIT_XN(T) T x, int n

// What follows `value` is the overload for integers and mixed types.
#define HOTJIT_TWINS(name, parameters, arguments, value, ...)           \
  HOTJIT_ORIGINAL(name)                                                 \
  HOTJIT_TWIN(double, name, name, parameters, arguments, value)         \
  HOTJIT_TWIN(float, name##f, name, parameters, arguments, value)       \
  HOTJIT_TWIN(long double, name##l, name, parameters, arguments, value) \
  namespace std {                                                       \
  using ::name, ::name##f, ::name##l;                                   \
  HOTJIT_TWIN(float, name, name, parameters, arguments, value)          \
  HOTJIT_TWIN(long double, name, name, parameters, arguments, value)    \
  __VA_ARGS__                                                           \
  }                                                                     \
  HOTJIT_AS_IN_MATH_H(name)

#define HOTJIT_UNARY(name, value)                                                     \
  HOTJIT_TWINS(                                                                       \
      name, X, (x), value,                                                            \
      template <class X, class T = hotjit_math::Promoted<X>> constexpr auto name(X x) \
          HOTJIT_PREFERRED { return std::name(T(x)); })
#define HOTJIT_BINARY(name, value)                                       \
  HOTJIT_TWINS(                                                          \
      name, XY, (x, y), value,                                           \
      template <class X, class Y, class T = hotjit_math::Promoted<X, Y>> \
      constexpr T name(X x, Y y) HOTJIT_PREFERRED { return std::name(T(x), T(y)); })
#define HOTJIT_SCALING(name)                                                              \
  HOTJIT_TWINS(                                                                           \
      name, XN, (x, n), Narrow<T>(Ldexp(Finite(x), n)),                                   \
      template <class X, class T = hotjit_math::Promoted<X>> constexpr T name(X x, int n) \
          HOTJIT_PREFERRED { return std::name(T(x), n); })
#define HOTJIT_ROUNDED(name, Function) HOTJIT_UNARY(name, Narrow<T>(Function(Finite(x))))
#define HOTJIT_ROUNDED_BINARY(name, Function) \
  HOTJIT_BINARY(name, Narrow<T>(Function(Finite(x), Finite(y))))

HOTJIT_ROUNDED(acos, Acos)
HOTJIT_ROUNDED(acosh, Acosh)
HOTJIT_ROUNDED(asin, Asin)
HOTJIT_ROUNDED(asinh, Asinh)
HOTJIT_ROUNDED(atan, Atan)
HOTJIT_ROUNDED(atanh, Atanh)
HOTJIT_ROUNDED(cbrt, Cbrt)
HOTJIT_ROUNDED(ceil, Ceil)
HOTJIT_ROUNDED(cos, Cos)
HOTJIT_ROUNDED(cosh, Cosh)
HOTJIT_ROUNDED(erf, Erf)
HOTJIT_ROUNDED(erfc, Erfc)
HOTJIT_ROUNDED(exp, Exp)
HOTJIT_ROUNDED(exp2, Exp2)
HOTJIT_ROUNDED(expm1, Expm1)
HOTJIT_ROUNDED(floor, Floor)
HOTJIT_ROUNDED(log, Log)
HOTJIT_ROUNDED(log10, Log10)
HOTJIT_ROUNDED(log1p, Log1p)
HOTJIT_ROUNDED(log2, Log2)
HOTJIT_ROUNDED(logb, Logb)
HOTJIT_ROUNDED(round, Round)
HOTJIT_ROUNDED(sin, Sin)
HOTJIT_ROUNDED(sinh, Sinh)
HOTJIT_ROUNDED(sqrt, Sqrt)
HOTJIT_ROUNDED(tan, Tan)
HOTJIT_ROUNDED(tanh, Tanh)
HOTJIT_ROUNDED(tgamma, Tgamma)
HOTJIT_ROUNDED(trunc, Trunc)
HOTJIT_ROUNDED_BINARY(atan2, Atan2)
HOTJIT_ROUNDED_BINARY(fdim, Fdim)
HOTJIT_ROUNDED_BINARY(fmod, Fmod)
HOTJIT_ROUNDED_BINARY(hypot, Hypot)
HOTJIT_ROUNDED_BINARY(pow, Pow)
HOTJIT_ROUNDED_BINARY(remainder, Remainder)
HOTJIT_UNARY(fabs, T(Abs(x)))
HOTJIT_UNARY(ilogb, static_cast<int>(Logb(Finite(x))))
HOTJIT_UNARY(llround, static_cast<long long>(Round(Finite(x))))
HOTJIT_UNARY(lround, static_cast<long>(Round(Finite(x))))
HOTJIT_BINARY(copysign, T(WithSign(x, y)))
HOTJIT_BINARY(fmax, T(__builtin_fmaxl(x, y)))
HOTJIT_BINARY(fmin, T(__builtin_fminl(x, y)))
HOTJIT_BINARY(nextafter, Narrow<T>(Nextafter(x, y)))
HOTJIT_SCALING(ldexp)
HOTJIT_SCALING(scalbn)
HOTJIT_TWINS(
    fma, XYZ, (x, y, z), __builtin_elementwise_fma(x, y, z),
    template <class X, class Y, class Z, class T = hotjit_math::Promoted<X, Y, Z>>
    constexpr T fma(X x, Y y, Z z) HOTJIT_PREFERRED { return std::fma(T(x), T(y), T(z)); })

// g++ evaluates these too.
constexpr int abs(int x) HOTJIT_PREFERRED { return x < 0 ? -x : x; }
constexpr long labs(long x) HOTJIT_PREFERRED { return x < 0 ? -x : x; }
constexpr long long llabs(long long x) HOTJIT_PREFERRED { return x < 0 ? -x : x; }
constexpr size_t strlen(const char* text) HOTJIT_PREFERRED { return __builtin_strlen(text); }
constexpr int strcmp(const char* a, const char* b) HOTJIT_PREFERRED {
  return __builtin_strcmp(a, b);
}
namespace std {
using ::abs, ::labs, ::llabs, ::strcmp, ::strlen;
constexpr long abs(long x) HOTJIT_PREFERRED { return labs(x); }
constexpr long long abs(long long x) HOTJIT_PREFERRED { return llabs(x); }
}  // namespace std
HOTJIT_AS_IN_MATH_H(abs)

#endif  // HOTJIT_PRELUDE_CONSTANT_MATH_H_

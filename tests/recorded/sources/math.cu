// Every <cmath> function with every mix of types. Each result is stored in its own type, so the
// machine code shows which overload was chosen.
#include <cmath>

template <class T>
__device__ void store(char*& out, T value) {
  *reinterpret_cast<T*>(out) = value;
  out += 8;
}

#define UNARY(name)                                                    \
  __global__ void name##_kernel(char* out, float f, double d, int i) { \
    store(out, name(f));                                               \
    store(out, std::name(d));                                          \
    store(out, name(i));                                               \
  }
#define BINARY(name)                                                   \
  __global__ void name##_kernel(char* out, float f, double d, int i) { \
    store(out, name(f, f + 1));                                        \
    store(out, name(f, i));                                            \
    store(out, std::name(f, d));                                       \
    store(out, name(d, i));                                            \
    store(out, name(i, 2));                                            \
  }

// clang-format off
#define EACH_UNARY(X) X(abs) X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) \
  X(cos) X(cosh) X(erf) X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(floor) X(ilogb) X(isfinite)   \
  X(isinf) X(isnan) X(lgamma) X(llrint) X(llround) X(log) X(log10) X(log1p) X(log2) X(logb)     \
  X(lrint) X(lround) X(nearbyint) X(rint) X(round) X(signbit) X(sin) X(sinh) X(sqrt) X(tan)     \
  X(tanh) X(tgamma) X(trunc)
#define EACH_BINARY(X) X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) \
  X(pow) X(remainder)
// clang-format on

EACH_UNARY(UNARY)
EACH_BINARY(BINARY)

__global__ void others_kernel(char* out, float f, double d, int i) {
  store(out, fma(f, f, f));
  store(out, fma(f, i, d));
  store(out, ldexp(f, i));
  store(out, std::ldexp(i, i));
  store(out, scalbn(f, i));
  store(out, frexp(i, &i));
  store(out, modf(f, &f));
}

void run(float* x, int n) {
#define LAUNCH(name) name##_kernel<<<1, 1>>>(reinterpret_cast<char*>(x), 1, 2, n);
  EACH_UNARY(LAUNCH)
  EACH_BINARY(LAUNCH)
  LAUNCH(others)
}

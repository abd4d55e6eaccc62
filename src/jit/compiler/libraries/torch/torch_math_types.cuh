// The types that torch computes and accumulates in. Its own headers for these need the host's.
// Provides: opmath_type OpMathType acc_type.

struct __half;

namespace c10 {
template <class T>
struct complex;
}

namespace at {

template <class T>
struct OpMathType {
  using type = T;
};
template <class T>
struct OpMathType<c10::complex<T>> {
  using type = c10::complex<typename OpMathType<T>::type>;
};
template <class T>
using opmath_type = typename OpMathType<T>::type;

// A type that torch has no accumulator for has none here.
template <class T, bool kOnGpu>
struct hotjit_accumulator {};
template <class T, bool kOnGpu>
using acc_type = typename hotjit_accumulator<T, kOnGpu>::type;
template <class T, bool kOnGpu>
struct hotjit_accumulator<c10::complex<T>, kOnGpu> {
  using type = c10::complex<acc_type<T, kOnGpu>>;
};

}  // namespace at

// clang-format off
#define HOTJIT_ACCUMULATES(T, OnCpu, OnGpu) \
  template <> struct at::hotjit_accumulator<T, false> { using type = OnCpu; }; \
  template <> struct at::hotjit_accumulator<T, true> { using type = OnGpu; };
#define HOTJIT_NARROW(T) \
  namespace c10 { struct T; } \
  template <> struct at::OpMathType<c10::T> { using type = float; }; \
  HOTJIT_ACCUMULATES(c10::T, float, float)
HOTJIT_NARROW(Half) HOTJIT_NARROW(BFloat16) HOTJIT_NARROW(Float8_e4m3fn) HOTJIT_NARROW(Float8_e5m2)
HOTJIT_NARROW(Float8_e4m3fnuz) HOTJIT_NARROW(Float8_e5m2fnuz) HOTJIT_NARROW(Float8_e8m0fnu)
HOTJIT_NARROW(Float8_e5m3fnu)
HOTJIT_ACCUMULATES(__half, float, float) HOTJIT_ACCUMULATES(float, double, float)
HOTJIT_ACCUMULATES(double, double, double) HOTJIT_ACCUMULATES(bool, bool, bool)
HOTJIT_ACCUMULATES(char, long, long) HOTJIT_ACCUMULATES(signed char, long, long)
HOTJIT_ACCUMULATES(unsigned char, long, long) HOTJIT_ACCUMULATES(short, long, long)
HOTJIT_ACCUMULATES(int, long, long) HOTJIT_ACCUMULATES(long, long, long)
// clang-format on
#undef HOTJIT_NARROW
#undef HOTJIT_ACCUMULATES

// What torch's own headers for device code take from headers that only the host can read.
// Needs: c_macros torch_accessors.

#define HOTJIT_IGNORE(...)
#ifndef __has_warning
#define __has_warning(flag) 0
#endif

// c10::complex leaves its functions to Thrust. A kernel that calls one needs the fallback.
namespace thrust {
template <class T>
struct complex {
  template <class... A>
  __device__ complex(A...) {
    hotjit_unavailable();
  }
  __device__ T real() const { hotjit_unavailable(); }
  __device__ T imag() const { hotjit_unavailable(); }
};
template <class T>
__device__ T abs(complex<T>) {
  hotjit_unavailable();
}
#define HOTJIT_UNAVAILABLE(name)          \
  template <class... A>                   \
  __device__ complex<double> name(A...) { \
    hotjit_unavailable();                 \
  }
// clang-format off
HOTJIT_UNAVAILABLE(acos) HOTJIT_UNAVAILABLE(acosh) HOTJIT_UNAVAILABLE(asin)
HOTJIT_UNAVAILABLE(asinh) HOTJIT_UNAVAILABLE(atan) HOTJIT_UNAVAILABLE(atanh) HOTJIT_UNAVAILABLE(cos)
HOTJIT_UNAVAILABLE(cosh) HOTJIT_UNAVAILABLE(exp) HOTJIT_UNAVAILABLE(log) HOTJIT_UNAVAILABLE(log10)
HOTJIT_UNAVAILABLE(polar) HOTJIT_UNAVAILABLE(pow) HOTJIT_UNAVAILABLE(proj) HOTJIT_UNAVAILABLE(sin)
HOTJIT_UNAVAILABLE(sinh) HOTJIT_UNAVAILABLE(sqrt) HOTJIT_UNAVAILABLE(tan) HOTJIT_UNAVAILABLE(tanh)
// clang-format on
#undef HOTJIT_UNAVAILABLE
}  // namespace thrust

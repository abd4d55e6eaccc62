// What torch's own headers for device code take from headers that only the host can read.
// Needs: c_macros.

#define HOTJIT_IGNORE(...)

// A kernel that calls one of these needs Thrust itself, and so the fallback.
namespace thrust {
template <class T>
struct complex;
#define HOTJIT_UNAVAILABLE(name) \
  template <class... A>          \
  void name(A...) = delete;
// clang-format off
HOTJIT_UNAVAILABLE(abs) HOTJIT_UNAVAILABLE(acos) HOTJIT_UNAVAILABLE(acosh) HOTJIT_UNAVAILABLE(asin)
HOTJIT_UNAVAILABLE(asinh) HOTJIT_UNAVAILABLE(atan) HOTJIT_UNAVAILABLE(atanh) HOTJIT_UNAVAILABLE(cos)
HOTJIT_UNAVAILABLE(cosh) HOTJIT_UNAVAILABLE(exp) HOTJIT_UNAVAILABLE(log) HOTJIT_UNAVAILABLE(log10)
HOTJIT_UNAVAILABLE(polar) HOTJIT_UNAVAILABLE(pow) HOTJIT_UNAVAILABLE(proj) HOTJIT_UNAVAILABLE(sin)
HOTJIT_UNAVAILABLE(sinh) HOTJIT_UNAVAILABLE(sqrt) HOTJIT_UNAVAILABLE(tan) HOTJIT_UNAVAILABLE(tanh)
// clang-format on
#undef HOTJIT_UNAVAILABLE
}  // namespace thrust

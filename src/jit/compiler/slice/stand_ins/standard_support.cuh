// What the C++ library's headers expect of their compiler, beside GCC's built-in functions.
// Needs: builtins libc math.

// These tell libcu++ that it has the real std::tuple_size and std::initializer_list.
#define HOTJIT_HAS_STANDARD_LIBRARY
#undef __NV_BUILTIN_INITIALIZER_LIST
#define __NV_BUILTIN_INITIALIZER_LIST 1

// Nothing defines this. If device code turns out to reach it, the build goes to the fallback.
[[noreturn]] __device__ void hotjit_unavailable();

// The result of a built-in that only host code can call.
struct hotjit_anything {
  template <class T>
  __device__ operator T() const;
};

#ifdef __HIP__
namespace std {
enum class align_val_t : size_t {};
}
#else
typedef char* __builtin_va_list;

template <size_t... kFirst>
struct hotjit_indices {
  template <size_t... kSecond>
  hotjit_indices<kFirst..., sizeof...(kFirst) + kSecond...> operator+(hotjit_indices<kSecond...>);
  template <template <class T, T...> class List, class T>
  struct As {
    using type = List<T, kFirst...>;
  };
};
template <size_t kSize>
struct hotjit_count {
  using type = decltype(typename hotjit_count<kSize / 2>::type() +
                        typename hotjit_count<kSize - kSize / 2>::type());
};
template <>
struct hotjit_count<0> {
  using type = hotjit_indices<>;
};
template <>
struct hotjit_count<1> {
  using type = hotjit_indices<0>;
};
template <template <class T, T...> class List, class T, size_t kSize>
using hotjit_make_integer_seq = typename hotjit_count<kSize>::type::template As<List, T>::type;
// Some releases have one of their own, and __has_builtin does not tell.
#define __make_integer_seq hotjit_make_integer_seq
#endif

// C's `T _Complex`, as far as std::complex uses it.
template <class T>
struct hotjit_complex {
  T real, imaginary;

  hotjit_complex() = default;
  constexpr hotjit_complex(T real, T imaginary = 0) : real(real), imaginary(imaginary) {}
  template <class U>
  constexpr hotjit_complex(const hotjit_complex<U>& z) : real(z.real), imaginary(z.imaginary) {}

  constexpr void operator+=(T x) { real += x; }
  constexpr void operator-=(T x) { real -= x; }
  constexpr void operator*=(T x) { *this = {real * x, imaginary * x}; }
  constexpr void operator/=(T x) { *this = {real / x, imaginary / x}; }
  constexpr void operator+=(hotjit_complex z) { *this = {real + z.real, imaginary + z.imaginary}; }
  constexpr void operator-=(hotjit_complex z) { *this = {real - z.real, imaginary - z.imaginary}; }
  constexpr void operator*=(hotjit_complex z) {
    *this = {real * z.real - imaginary * z.imaginary, real * z.imaginary + imaginary * z.real};
  }
  // Smith's method, which does not overflow where the quotient is finite.
  constexpr void operator/=(hotjit_complex z) {
    if ((z.real < 0 ? -z.real : z.real) < (z.imaginary < 0 ? -z.imaginary : z.imaginary)) {
      *this = {imaginary, -real};
      z = {z.imaginary, -z.real};
    }
    const T ratio = z.imaginary / z.real;
    *this = {real + imaginary * ratio, imaginary - real * ratio};
    *this /= z.real + z.imaginary * ratio;
  }
};

// `__real__ z` becomes `hotjit_real_part{}->*z`, which binds about as tightly.
struct hotjit_real_part {
  template <class Complex>
  constexpr auto& operator->*(Complex&& z) const {
    return z.real;
  }
};
struct hotjit_imaginary_part {
  template <class Complex>
  constexpr auto& operator->*(Complex&& z) const {
    return z.imaginary;
  }
};

// GCC's keywords and constants. Clang, and so hiprtc, has them itself.
// Provides: __builtin_inff __builtin_inf __builtin_infl __builtin_huge_valf __builtin_huge_val
// __builtin_huge_vall __builtin_nanf __builtin_nan __builtin_nanl __builtin_nansf __builtin_nans
// __builtin_nansl __builtin_offsetof __builtin_trap __builtin_abort __builtin_launder
// __builtin_expect_with_probability __is_same
// __is_same_as typeof __typeof __typeof__ __decltype __asm __asm__ __inline __signed__
// _Static_assert __FLT_EVAL_METHOD__.

#ifndef __HIP__
#define __builtin_inff() __builtin_bit_cast(float, 0x7f800000)
#define __builtin_inf() __builtin_bit_cast(double, 0x7ff0000000000000)
#define __builtin_infl() __builtin_inf()
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() __builtin_inf()
#define __builtin_huge_vall() __builtin_inf()
#define __builtin_nanf(payload) __builtin_bit_cast(float, 0x7fc00000)
#define __builtin_nan(payload) __builtin_bit_cast(double, 0x7ff8000000000000)
#define __builtin_nanl(payload) __builtin_nan(payload)
#define __builtin_nansf(payload) __builtin_bit_cast(float, 0x7f800001)
#define __builtin_nans(payload) __builtin_bit_cast(double, 0x7ff0000000000001)
#define __builtin_nansl(payload) __builtin_nans(payload)

#define __builtin_offsetof(type, member) ((size_t)__INTADDR__(&(((type*)0)->member)))
#define __builtin_trap() (__trap(), __builtin_unreachable())
// As under nvcc, where a constexpr function's call of a host function counts as never made.
#define __builtin_abort() __builtin_unreachable()
#define __builtin_launder(...) (+(__VA_ARGS__))
#define __builtin_expect_with_probability(value, expected, odds) __builtin_expect(value, expected)

// clang-format off
template <class T> struct hotjit_referent { using type = T; };
template <class T> struct hotjit_referent<T&> { using type = T; };
template <class T> struct hotjit_referent<T&&> { using type = T; };
template <class T> using hotjit_typeof = typename hotjit_referent<T>::type;
template <class A, class B> struct hotjit_same { static constexpr bool value = false; };
template <class T> struct hotjit_same<T, T> { static constexpr bool value = true; };
// clang-format on
#define __is_same(...) (::hotjit_same<__VA_ARGS__>::value)
#define __is_same_as __is_same
#define __typeof__(...) hotjit_typeof<decltype(__VA_ARGS__)>
#define __typeof __typeof__
#define typeof(...) __typeof__(__VA_ARGS__)
#define __FLT_EVAL_METHOD__ 0
#define __decltype decltype
#define __asm asm
#define __asm__ asm
#define __inline inline
#define __signed__ signed
#define _Static_assert static_assert
#endif

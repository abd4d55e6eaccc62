// GCC's built-ins behind INFINITY, NAN and HUGE_VAL, and what C's headers define as macros.
// Provides: __builtin_inff __builtin_inf __builtin_huge_valf __builtin_huge_val __builtin_nanf
// __builtin_nan __builtin_offsetof offsetof assert NULL.

#ifndef __HIP__
#define __builtin_inff() __builtin_bit_cast(float, 0x7f800000)
#define __builtin_inf() __builtin_bit_cast(double, 0x7ff0000000000000)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() __builtin_inf()
#define __builtin_nanf(payload) __builtin_bit_cast(float, 0x7fc00000)
#define __builtin_nan(payload) __builtin_bit_cast(double, 0x7ff8000000000000)

#define __builtin_offsetof(type, member) ((size_t)__INTADDR__(&(((type*)0)->member)))
#endif

#ifndef offsetof
#define offsetof __builtin_offsetof
#endif

#ifndef NULL
#define NULL __null
#endif

#if !defined(assert) && defined(NDEBUG)
#define assert(...) ((void)0)
#elif !defined(assert)
#define assert(...) \
  ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif

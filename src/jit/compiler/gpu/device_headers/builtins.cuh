// GCC's built-ins behind INFINITY, NAN and HUGE_VAL, and offsetof. NVRTC has none of them.
// Provides: __builtin_inff __builtin_inf __builtin_huge_valf __builtin_huge_val __builtin_nanf
// __builtin_nan __builtin_offsetof offsetof.

#define __builtin_inff() __builtin_bit_cast(float, 0x7f800000)
#define __builtin_inf() __builtin_bit_cast(double, 0x7ff0000000000000)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() __builtin_inf()
#define __builtin_nanf(payload) __builtin_bit_cast(float, 0x7fc00000)
#define __builtin_nan(payload) __builtin_bit_cast(double, 0x7ff8000000000000)

#define __builtin_offsetof(type, member) ((size_t)__INTADDR__(&(((type*)0)->member)))
#ifndef offsetof
#define offsetof __builtin_offsetof
#endif

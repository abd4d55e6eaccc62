// Clang's preprocessor reads this before the C++ library's headers, so that they take the branches
// for a compiler without GCC's extensions. See slice/standard_text.h.

#undef __clang__
#undef __FLOAT128__
#undef __SIZEOF_FLOAT128__

#undef __is_identifier
#define __is_identifier(name) 1
#undef __has_builtin
#define __has_builtin(name) HOTJIT_HAS##name
#define HOTJIT_HAS__builtin_addressof 1
#define HOTJIT_HAS__builtin_bit_cast 1
#define HOTJIT_HAS__builtin_is_constant_evaluated 1
#define HOTJIT_HAS__builtin_launder 1
#define HOTJIT_HAS__builtin_unreachable 1
#define HOTJIT_HAS__has_unique_object_representations 1
#define HOTJIT_HAS__is_aggregate 1
#define HOTJIT_HAS__make_integer_seq 1

// NVRTC ignores [[no_unique_address]] before C++20. The library then gets the same layouts from
// empty base classes.
#if __cplusplus < 202002L
#undef __has_cpp_attribute
#define __has_cpp_attribute(name) 0
#endif

#define __alignof alignof
#define __alignof__ alignof
#define __asm(...)
#define __asm__(...)
#define __atomic_always_lock_free(...) true
#define __builtin_constant_p(...) false
#define __decltype decltype
#define __extension__
#define __inline inline
#define __no_unique_address__ no_unique_address
#define __null 0L
#define __restrict
#define __typeof decltype
#define __typeof__ decltype

// NVRTC reserves these names.
#define type_info hotjit_type_info
#define __class_type_info hotjit_class_type_info

// std::complex<float> holds one of C's complex numbers. See standard_support.cuh.
#define __real__ ::hotjit_real_part{}->*
#define __imag__ ::hotjit_imaginary_part{}->*

// math.cuh takes the place of these. The last declares the extended floating-point types.
#define _GLIBCXX_CMATH 1
#define _GLIBCXX_BITS_STD_ABS_H
#define _MATH_H 1
#define _BITS_FLOATN_H

#include <bits/c++config.h>

#undef _GLIBCXX_EXTERN_TEMPLATE
#undef _GLIBCXX_HAS_GTHREADS
#undef _GLIBCXX_HAVE_LINUX_FUTEX
#undef _GLIBCXX_USE_C99_COMPLEX
#undef _GLIBCXX_USE_C99_COMPLEX_ARC
#undef _GLIBCXX_USE_C99_COMPLEX_TR1
#undef _GLIBCXX_USE_FLOAT128

// The vendor's compiler then needs none of its own small part of std.
#include <bits/move.h>

#include <initializer_list>

// HOTJIT_DISPATCH(x.dtype(), (float, double), T, statements) runs the statements with T standing
// for the listed type that has the dtype, and throws hotjit::Error if none has. It takes up to 16
// types. It is a statement and no lambda, so `return` leaves the function around it.
#ifndef HOTJIT_DISPATCH_H_
#define HOTJIT_DISPATCH_H_

#include <hotjit/dtype.h>
#include <hotjit/export.h>

#include <initializer_list>

namespace hotjit::detail {

[[noreturn]] HOTJIT_API void RefuseDType(const char* subject, DLDataType dtype,
                                         std::initializer_list<DLDataType> known);

template <class... Types>
[[noreturn]] void RefuseDispatch(const char* subject, DLDataType dtype) {
  RefuseDType(subject, dtype, {DTypeOf<Types>()...});
}

}  // namespace hotjit::detail

#define HOTJIT_DISPATCH(dtype, types, T, ...)                          \
  if (const DLDataType hotjit_dtype = (dtype); false) {                \
  } else                                                               \
    HOTJIT_DISPATCH_EACH(T, (__VA_ARGS__), HOTJIT_DISPATCH_OPEN types) \
  ::hotjit::detail::RefuseDispatch<HOTJIT_DISPATCH_OPEN types>(#dtype, hotjit_dtype)

// The statements travel in parentheses, since they may hold commas.
#define HOTJIT_DISPATCH_OPEN(...) __VA_ARGS__
#define HOTJIT_DISPATCH_1(T, body, Type)           \
  if (hotjit_dtype == ::hotjit::DTypeOf<Type>()) { \
    using T [[maybe_unused]] = Type;               \
    HOTJIT_DISPATCH_OPEN body;                     \
  } else
// clang-format off
#define HOTJIT_DISPATCH_2(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_1(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_3(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_2(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_4(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_3(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_5(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_4(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_6(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_5(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_7(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_6(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_8(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_7(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_9(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_8(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_10(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_9(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_11(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_10(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_12(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_11(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_13(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_12(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_14(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_13(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_15(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_14(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_16(T, body, Type, ...) HOTJIT_DISPATCH_1(T, body, Type) HOTJIT_DISPATCH_15(T, body, __VA_ARGS__)
#define HOTJIT_DISPATCH_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) HOTJIT_DISPATCH_##count
#define HOTJIT_DISPATCH_EACH(T, body, ...) HOTJIT_DISPATCH_PICK(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(T, body, __VA_ARGS__)
// clang-format on

#endif  // HOTJIT_DISPATCH_H_

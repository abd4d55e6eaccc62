// The common part of <type_traits>. CCCL's takes NVRTC most of a second to read.
// Provides: integral_constant bool_constant true_type false_type void_t declval conditional
// conditional_t enable_if enable_if_t is_same is_same_v remove_const remove_const_t remove_cv
// remove_cv_t remove_reference remove_reference_t remove_cvref remove_cvref_t remove_pointer
// remove_pointer_t remove_extent remove_extent_t add_const add_const_t add_pointer add_pointer_t
// decay decay_t common_type common_type_t make_unsigned make_unsigned_t make_signed make_signed_t
// underlying_type underlying_type_t is_void is_void_v is_const is_const_v is_pointer is_pointer_v
// is_reference is_reference_v is_array is_array_v is_integral is_integral_v is_floating_point
// is_floating_point_v is_arithmetic is_arithmetic_v is_signed is_signed_v is_unsigned
// is_unsigned_v is_enum is_enum_v is_class is_class_v is_empty is_empty_v is_trivial is_trivial_v
// is_trivially_copyable is_trivially_copyable_v is_standard_layout is_standard_layout_v
// is_base_of is_base_of_v is_convertible is_convertible_v alignment_of alignment_of_v
// same_as integral signed_integral unsigned_integral floating_point.

namespace std {

template <class T, T kValue>
struct integral_constant {
  using value_type = T;
  using type = integral_constant;
  static constexpr T value = kValue;
  constexpr operator T() const noexcept { return kValue; }
  constexpr T operator()() const noexcept { return kValue; }
};
template <bool kValue>
using bool_constant = integral_constant<bool, kValue>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class...>
using void_t = void;
template <class T>
T&& declval() noexcept;

template <class T>
struct hotjit_is {
  using type = T;
};

// clang-format off
template <bool, class A, class B> struct conditional : hotjit_is<A> {};
template <class A, class B> struct conditional<false, A, B> : hotjit_is<B> {};
template <bool kFirst, class A, class B> using conditional_t = typename conditional<kFirst, A, B>::type;

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> : hotjit_is<T> {};
template <bool kOn, class T = void> using enable_if_t = typename enable_if<kOn, T>::type;

template <class A, class B> inline constexpr bool is_same_v = false;
template <class T> inline constexpr bool is_same_v<T, T> = true;
template <class A, class B> struct is_same : bool_constant<is_same_v<A, B>> {};

#define HOTJIT_TRANSFORM(name, ...)                         \
  template <class T> struct name : hotjit_is<__VA_ARGS__> {}; \
  template <class T> using name##_t = typename name<T>::type;
#define HOTJIT_CASE(name, pattern, ...) \
  template <class T> struct name<pattern> : hotjit_is<__VA_ARGS__> {};
#define HOTJIT_PREDICATE(name, ...)                            \
  template <class T> inline constexpr bool name##_v = __VA_ARGS__; \
  template <class T> struct name : bool_constant<name##_v<T>> {};

HOTJIT_TRANSFORM(add_const, const T)
HOTJIT_TRANSFORM(remove_const, T)
HOTJIT_CASE(remove_const, const T, T)
HOTJIT_TRANSFORM(remove_cv, remove_const_t<T>)
HOTJIT_CASE(remove_cv, volatile T, remove_const_t<T>)
HOTJIT_TRANSFORM(remove_reference, T)
HOTJIT_CASE(remove_reference, T&, T)
HOTJIT_CASE(remove_reference, T&&, T)
HOTJIT_TRANSFORM(remove_cvref, remove_cv_t<remove_reference_t<T>>)
HOTJIT_TRANSFORM(add_pointer, remove_reference_t<T>*)
HOTJIT_TRANSFORM(remove_pointer, T)
HOTJIT_CASE(remove_pointer, T*, T)
HOTJIT_CASE(remove_pointer, T* const, T)
HOTJIT_CASE(remove_pointer, T* volatile, T)
HOTJIT_CASE(remove_pointer, T* const volatile, T)
HOTJIT_TRANSFORM(remove_extent, T)
HOTJIT_CASE(remove_extent, T[], T)
template <class T, size_t kSize> struct remove_extent<T[kSize]> : hotjit_is<T> {};
HOTJIT_TRANSFORM(underlying_type, __underlying_type(T))

template <class T, class... Choices>
inline constexpr bool hotjit_is_any = (is_same_v<remove_cv_t<T>, Choices> || ...);

HOTJIT_PREDICATE(is_void, hotjit_is_any<T, void>)
HOTJIT_PREDICATE(is_const, !is_same_v<T, remove_const_t<T>>)
HOTJIT_PREDICATE(is_pointer, !is_same_v<T, remove_pointer_t<T>>)
HOTJIT_PREDICATE(is_reference, !is_same_v<T, remove_reference_t<T>>)
HOTJIT_PREDICATE(is_array, !is_same_v<T, remove_extent_t<T>>)
HOTJIT_PREDICATE(is_integral,
                 hotjit_is_any<T, bool, char, wchar_t, char16_t, char32_t, signed char, short, int,
                               long, long long, unsigned char, unsigned short, unsigned,
                               unsigned long, unsigned long long>)
HOTJIT_PREDICATE(is_floating_point, hotjit_is_any<T, float, double, long double>)
HOTJIT_PREDICATE(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
template <class T> using hotjit_number = conditional_t<is_arithmetic_v<T>, T, bool>;
HOTJIT_PREDICATE(is_signed, hotjit_number<T>(-1) < hotjit_number<T>(0))
HOTJIT_PREDICATE(is_unsigned, is_arithmetic_v<T> && !is_signed_v<T>)
HOTJIT_PREDICATE(is_enum, __is_enum(T))
HOTJIT_PREDICATE(is_class, __is_class(T))
HOTJIT_PREDICATE(is_empty, __is_empty(T))
HOTJIT_PREDICATE(is_trivial, __is_trivial(T))
HOTJIT_PREDICATE(is_trivially_copyable, __is_trivially_copyable(T))
HOTJIT_PREDICATE(is_standard_layout, __is_standard_layout(T))

template <class Base, class T> inline constexpr bool is_base_of_v = __is_base_of(Base, T);
template <class Base, class T> struct is_base_of : bool_constant<is_base_of_v<Base, T>> {};
template <class From, class To> inline constexpr bool is_convertible_v = __is_convertible_to(From, To);
template <class From, class To> struct is_convertible : bool_constant<is_convertible_v<From, To>> {};
template <class T> inline constexpr size_t alignment_of_v = alignof(T);
template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};

// Only functions and references stay non-const under `const`.
template <class T> using hotjit_decay = conditional_t<
    is_array_v<T> || !is_const_v<const T>, add_pointer_t<remove_extent_t<T>>, remove_cv_t<T>>;
HOTJIT_TRANSFORM(decay, hotjit_decay<remove_reference_t<T>>)

template <class T, class... Rest> struct common_type : decay<T> {};
template <class A, class B, class... Rest> struct common_type<A, B, Rest...>
    : common_type<decltype(true ? declval<decay_t<A>>() : declval<decay_t<B>>()), Rest...> {};
template <class... Types> using common_type_t = typename common_type<Types...>::type;

template <class T, class I8, class I16, class I32, class Long, class LongLong>
using hotjit_by_rank = conditional_t<sizeof(T) == 1, I8, conditional_t<sizeof(T) == 2, I16,
    conditional_t<sizeof(T) == 4, I32,
    conditional_t<hotjit_is_any<T, long long, unsigned long long>, LongLong, Long>>>>;
HOTJIT_TRANSFORM(make_signed, hotjit_by_rank<T, signed char, short, int, long, long long>)
HOTJIT_CASE(make_signed, const T, const make_signed_t<T>)
HOTJIT_TRANSFORM(make_unsigned, hotjit_by_rank<T, unsigned char, unsigned short, unsigned,
                                               unsigned long, unsigned long long>)
HOTJIT_CASE(make_unsigned, const T, const make_unsigned_t<T>)

#if __cplusplus >= 202002L
template <class A, class B> concept same_as = is_same_v<A, B> && is_same_v<B, A>;
template <class T> concept integral = is_integral_v<T>;
template <class T> concept signed_integral = integral<T> && is_signed_v<T>;
template <class T> concept unsigned_integral = integral<T> && !signed_integral<T>;
template <class T> concept floating_point = is_floating_point_v<T>;
#endif
// clang-format on

#undef HOTJIT_PREDICATE
#undef HOTJIT_CASE
#undef HOTJIT_TRANSFORM

}  // namespace std

// The part of <bit> that kernels use, mostly on constants.
// Provides: bit_cast has_single_bit bit_ceil.

namespace std {

template <class To, class From>
constexpr To bit_cast(const From& value) noexcept {
  return __builtin_bit_cast(To, value);
}

template <class T>
constexpr bool has_single_bit(T value) noexcept {
  return value != 0 && (value & (value - 1)) == 0;
}

template <class T>
constexpr int hotjit_bit_width(T value) noexcept {
  return value == 0 ? 0 : 1 + hotjit_bit_width(T(value >> 1));
}

template <class T>
constexpr T bit_ceil(T value) noexcept {
  return value <= 1 ? T(1) : T(T(1) << hotjit_bit_width(T(value - 1)));
}

}  // namespace std

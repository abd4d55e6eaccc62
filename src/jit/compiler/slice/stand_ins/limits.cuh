// std::numeric_limits for the built-in types. Other types have no members here, so that using one
// is an error and not a zero.
// Provides: numeric_limits, float_denorm_style, denorm_indeterminate, denorm_absent,
// denorm_present, float_round_style, round_indeterminate, round_toward_zero, round_to_nearest,
// round_toward_infinity, round_toward_neg_infinity.
// Needs: builtins.

namespace std {

enum float_denorm_style { denorm_indeterminate = -1, denorm_absent, denorm_present };
enum float_round_style {
  round_indeterminate = -1,
  round_toward_zero,
  round_to_nearest,
  round_toward_infinity,
  round_toward_neg_infinity,
};

template <class T>
struct numeric_limits {
  static constexpr bool is_specialized = false;
  static constexpr bool is_integer = false;
  static constexpr bool has_infinity = false;
};
template <class T>
struct numeric_limits<const T> : numeric_limits<T> {};

template <class T, int kBits = sizeof(T) * 8>
struct hotjit_integer_limits {
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true;
  static constexpr bool has_infinity = false, has_quiet_NaN = false, is_iec559 = false;
  static constexpr bool is_signed = T(-1) < T(0);
  static constexpr int radix = 2, digits = kBits - is_signed, digits10 = digits * 643 / 2136;
  static constexpr T max() noexcept { return T(~0ULL >> (64 - digits)); }
  static constexpr T min() noexcept { return is_signed ? T(-1 - max()) : T(0); }
  static constexpr T lowest() noexcept { return min(); }
  static constexpr T epsilon() noexcept { return 0; }
  static constexpr T infinity() noexcept { return 0; }
  static constexpr T quiet_NaN() noexcept { return 0; }
  static constexpr T denorm_min() noexcept { return 0; }
};

#define HOTJIT_INTEGER_LIMITS(T) \
  template <>                    \
  struct numeric_limits<T> : hotjit_integer_limits<T> {};
HOTJIT_INTEGER_LIMITS(char)
HOTJIT_INTEGER_LIMITS(signed char)
HOTJIT_INTEGER_LIMITS(short)
HOTJIT_INTEGER_LIMITS(int)
HOTJIT_INTEGER_LIMITS(long)
HOTJIT_INTEGER_LIMITS(long long)
HOTJIT_INTEGER_LIMITS(unsigned char)
HOTJIT_INTEGER_LIMITS(unsigned short)
HOTJIT_INTEGER_LIMITS(unsigned)
HOTJIT_INTEGER_LIMITS(unsigned long)
HOTJIT_INTEGER_LIMITS(unsigned long long)
#undef HOTJIT_INTEGER_LIMITS

template <>
struct numeric_limits<bool> : hotjit_integer_limits<bool, 1> {};

template <int kDigits, int kMaxExponent>
struct hotjit_real_limits {
  static constexpr bool is_specialized = true, is_signed = true, is_iec559 = true;
  static constexpr bool has_infinity = true, has_quiet_NaN = true;
  static constexpr bool is_integer = false, is_exact = false;
  static constexpr int radix = 2, digits = kDigits, digits10 = (kDigits - 1) * 643 / 2136;
  static constexpr int max_exponent = kMaxExponent, min_exponent = 3 - kMaxExponent;
};

template <>
struct numeric_limits<float> : hotjit_real_limits<24, 128> {
  static constexpr float max() noexcept { return 0x1.fffffep127f; }
  static constexpr float min() noexcept { return 0x1p-126f; }
  static constexpr float lowest() noexcept { return -max(); }
  static constexpr float epsilon() noexcept { return 0x1p-23f; }
  static constexpr float infinity() noexcept { return __builtin_inff(); }
  static constexpr float quiet_NaN() noexcept { return __builtin_nanf(""); }
  static constexpr float denorm_min() noexcept { return 0x1p-149f; }
};

template <>
struct numeric_limits<double> : hotjit_real_limits<53, 1024> {
  static constexpr double max() noexcept { return 0x1.fffffffffffffp1023; }
  static constexpr double min() noexcept { return 0x1p-1022; }
  static constexpr double lowest() noexcept { return -max(); }
  static constexpr double epsilon() noexcept { return 0x1p-52; }
  static constexpr double infinity() noexcept { return __builtin_inf(); }
  static constexpr double quiet_NaN() noexcept { return __builtin_nan(""); }
  static constexpr double denorm_min() noexcept { return 0x1p-1074; }
};

}  // namespace std

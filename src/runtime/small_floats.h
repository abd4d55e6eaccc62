// Floating-point formats that are narrower than a float, for which the host may have no type.
#ifndef HOTJIT_RUNTIME_SMALL_FLOATS_H_
#define HOTJIT_RUNTIME_SMALL_FLOATS_H_

#include <dlpack/dlpack.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>

namespace hotjit {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;  // without, only the largest pattern is a NaN

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  uint32_t sign() const { return 1U << (exponent_bits + fraction_bits); }
  uint32_t infinity() const { return sign() - (1U << fraction_bits); }
};

// Nothing for any other dtype.
inline std::optional<FloatFormat> SmallFormatOf(DLDataType dtype) {
  if (dtype.code == kDLFloat && dtype.bits == 16) return FloatFormat{5, 10};
  if (dtype.code == kDLBfloat) return FloatFormat{8, 7};
  if (dtype.code == kDLFloat8_e5m2) return FloatFormat{5, 2};
  if (dtype.code == kDLFloat8_e4m3fn) return FloatFormat{4, 3, false};
  return std::nullopt;
}

inline double Decode(const FloatFormat& format, uint32_t bits) {
  const uint32_t magnitude = bits & (format.sign() - 1);
  const int exponent = static_cast<int>(magnitude >> format.fraction_bits);
  const uint32_t one = 1U << format.fraction_bits;
  double value = std::ldexp((magnitude & (one - 1)) + (exponent == 0 ? 0 : one),
                            std::max(exponent, 1) - format.bias() - format.fraction_bits);
  if (format.has_infinity && magnitude == format.infinity()) value = INFINITY;
  if (format.has_infinity ? magnitude > format.infinity() : magnitude == format.sign() - 1)
    value = NAN;
  return (bits & format.sign()) != 0 ? -value : value;
}

// Rounds once, to nearest even. The format must have an infinity.
inline uint32_t Encode(const FloatFormat& format, double value) {
  const uint32_t sign = std::signbit(value) ? format.sign() : 0;
  if (std::isnan(value)) return sign | format.infinity() | 1U << (format.fraction_bits - 1);
  if (std::isinf(value)) return sign | format.infinity();
  const int exponent = std::max(std::ilogb(value), 1 - format.bias());
  // A fraction that rounds up to the next power of two carries into the exponent.
  const auto fraction = static_cast<uint64_t>(
      std::nearbyint(std::ldexp(std::abs(value), format.fraction_bits - exponent)));
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent + format.bias() - 1) << format.fraction_bits) + fraction;
  return sign | static_cast<uint32_t>(std::min<uint64_t>(magnitude, format.infinity()));
}

// For a float, a double or a small format. `bytes` need not be aligned.
inline double LoadReal(DLDataType dtype, const char* bytes) {
  const auto load = [&](auto value) {
    std::memcpy(&value, bytes, sizeof value);
    return value;
  };
  if (dtype.bits >= 32) return dtype.bits == 64 ? load(0.0) : load(0.0F);
  return Decode(*SmallFormatOf(dtype), dtype.bits == 16 ? load(uint16_t{}) : load(uint8_t{}));
}

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_SMALL_FLOATS_H_

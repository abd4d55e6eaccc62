// What Clang calls to round to a __bf16. libgcc has these only from release 13 on.
#include <bit>
#include <cstdint>

namespace {

// The result comes back in the low bits of the register that a float would.
float InLowBits(uint32_t bits) { return std::bit_cast<float>(bits); }

uint32_t Round(uint32_t single) {
  constexpr uint32_t kInfinity = 0x7F800000;
  constexpr uint32_t kQuiet = 0x40;
  if ((single & 0x7FFFFFFF) > kInfinity) return single >> 16 | kQuiet;
  return (single + 0x7FFF + (single >> 16 & 1)) >> 16;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

[[gnu::weak]] float __truncsfbf2(float value) {
  return InLowBits(Round(std::bit_cast<uint32_t>(value)));
}

// An inexact float is first made odd, so that the second rounding cannot take it for a tie.
[[gnu::weak]] float __truncdfbf2(double value) {
  const auto single = static_cast<float>(value);
  auto bits = std::bit_cast<uint32_t>(single);
  if (single != value && (bits & 1) == 0)
    bits += __builtin_fabs(value) < __builtin_fabs(single) ? -1 : 1;
  return InLowBits(Round(bits));
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

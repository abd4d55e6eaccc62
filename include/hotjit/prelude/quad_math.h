// The C library's math as constexpr functions, for constant_math.h. They work with 113 bits, so
// that a result is correctly rounded once it is a float or a double, as g++'s constants are.
// Arguments are finite.
#ifndef HOTJIT_PRELUDE_QUAD_MATH_H_
#define HOTJIT_PRELUDE_QUAD_MATH_H_

namespace hotjit_math {

using Quad = __float128;
using Bits = unsigned __int128;

static_assert(1 + 0x1p-100Q > 1, "in the device pass for AMD's GPUs, __float128 is only a double");

// It is never defined. Reaching it ends a constant evaluation.
Quad NoConstantValue();

constexpr Quad kPi = 3.1415926535897932384626433832795028842Q;
constexpr Quad kLn2 = 0.69314718055994530941723212145817656808Q;
constexpr Quad kLn10 = 2.3025850929940456840179914546843642076Q;
constexpr int kFractionBits = 112;
constexpr int kBias = 16383;

constexpr Quad Abs(Quad x) { return __builtin_fabsf128(x); }
constexpr Quad WithSign(Quad x, Quad sign) { return __builtin_copysignf128(x, sign); }

// Of a number other than 0.
constexpr int Exponent(Quad x) {
  const int stored = static_cast<int>(__builtin_bit_cast(Bits, Abs(x)) >> kFractionBits);
  return stored == 0 ? Exponent(x * 0x1p200Q) - 200 : stored - kBias;
}

constexpr Quad Ldexp(Quad x, int n) {
  if (n < -4 * kBias || n > 4 * kBias) return x == 0 ? x : NoConstantValue();
  if (n <= -kBias || n > kBias) return Ldexp(Ldexp(x, n / 2), n - n / 2);
  const Quad y = x * __builtin_bit_cast(Quad, static_cast<Bits>(n + kBias) << kFractionBits);
  return y == 0 && x != 0 ? NoConstantValue() : y;
}

constexpr Quad Logb(Quad x) { return x == 0 ? NoConstantValue() : Exponent(x); }
constexpr Quad Trunc(Quad x) {
  return Abs(x) >= 0x1p112Q ? x : WithSign(static_cast<Quad>(static_cast<Bits>(Abs(x))), x);
}
constexpr Quad Floor(Quad x) { return Trunc(x) > x ? Trunc(x) - 1 : Trunc(x); }
constexpr Quad Ceil(Quad x) { return -Floor(-x); }
constexpr Quad Round(Quad x) {
  return Abs(x - Trunc(x)) < 0.5Q ? Trunc(x) : Trunc(x) + WithSign(1, x);
}
constexpr Quad Fdim(Quad x, Quad y) { return x > y ? x - y : 0; }

// Each subtraction is exact.
constexpr Quad Fmod(Quad x, Quad y) {
  if (y == 0) return NoConstantValue();
  Quad rest = Abs(x);
  while (rest >= Abs(y)) {
    const Quad multiple = Ldexp(Abs(y), Exponent(rest) - Exponent(y));
    rest -= multiple > rest ? multiple / 2 : multiple;
  }
  return WithSign(rest, x);
}

constexpr Quad Remainder(Quad x, Quad y) {
  const Quad rest = Fmod(x, y);
  const bool is_odd = rest != Fmod(x, 2 * y);
  const bool rounds_up = 2 * Abs(rest) > Abs(y) || (2 * Abs(rest) == Abs(y) && is_odd);
  return rounds_up ? rest - WithSign(y, x) : rest;
}

constexpr Quad Sqrt(Quad x) {
  if (x <= 0) return x == 0 ? x : NoConstantValue();
  Quad root = Ldexp(1.25Q, Exponent(x) / 2);
  for (int i = 0; i < 8; ++i) root = (root + x / root) / 2;
  return root;
}

constexpr Quad Hypot(Quad x, Quad y) { return Sqrt(x * x + y * y); }

constexpr Quad Expm1NearZero(Quad x) {
  Quad sum = x;
  Quad term = x * x / 2;
  for (int n = 3; sum + term != sum; term *= x / n++) sum += term;
  return sum;
}

constexpr Quad Exp2(Quad x) {
  if (Abs(x) > 2 * kBias) return NoConstantValue();
  return Ldexp(1 + Expm1NearZero((x - Round(x)) * kLn2), static_cast<int>(Round(x)));
}
constexpr Quad Exp(Quad x) { return Exp2(x / kLn2); }
constexpr Quad Expm1(Quad x) {
  if (x < -100) return -1;
  return Abs(x) < 0.5Q ? Expm1NearZero(x) : Exp(x) - 1;
}

// x + x^3 / 3 + x^5 / 5 and so on: atanh if `square` is x^2, and atan if it is -x^2.
constexpr Quad OddSeries(Quad x, Quad square) {
  Quad sum = x;
  Quad power = x * square;
  for (int n = 3; sum + power != sum; n += 2, power *= square) sum += power / n;
  return sum;
}

constexpr Quad Log1pNearZero(Quad x) {
  const Quad ratio = x / (2 + x);
  return 2 * OddSeries(ratio, ratio * ratio);
}
constexpr Quad Log2(Quad x) {
  if (x <= 0) return NoConstantValue();
  const int exponent = Exponent(x * 1.4Q);
  return exponent + Log1pNearZero(Ldexp(x, -exponent) - 1) / kLn2;
}
constexpr Quad Log(Quad x) { return Log2(x) * kLn2; }
constexpr Quad Log10(Quad x) { return Log(x) / kLn10; }
constexpr Quad Log1p(Quad x) { return Abs(x) < 0.25Q ? Log1pNearZero(x) : Log(1 + x); }
constexpr Quad Cbrt(Quad x) { return x == 0 ? x : WithSign(Exp2(Log2(Abs(x)) / 3), x); }

constexpr Quad Pow(Quad x, Quad y) {
  const bool is_whole = y == Trunc(y);
  if (is_whole && y >= 0 && y <= 64) {
    // This is exact for a power that lies halfway between two doubles.
    Quad power = 1;
    for (int n = static_cast<int>(y); n > 0; n /= 2, x *= x) power *= n % 2 == 1 ? x : 1;
    return power;
  }
  if ((x == 0 && y < 0) || (x < 0 && !is_whole)) return NoConstantValue();
  const Quad size = x == 0 ? 0 : Exp2(y * Log2(Abs(x)));
  return is_whole && y / 2 != Trunc(y / 2) ? WithSign(size, x) : size;
}

// sin(x + quarters * pi / 2)
constexpr Quad SinAhead(Quad x, int quarters) {
  if (Abs(x) > 0x1p59Q) return NoConstantValue();
  // They add up to pi / 2, and the product of each with `turns` is exact.
  constexpr double kParts[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110,
                               0x1.4cf98e804177dp-164, 0x1.31d89cd9128a5p-218};
  const Quad turns = Round(x / (kPi / 2));
  if (turns != 0) {
    for (const double part : kParts) x -= turns * part;
  }
  const long long quadrant = (static_cast<long long>(turns) + quarters) & 3;
  int n = quadrant % 2 == 0 ? 1 : 0;
  Quad sum = n == 1 ? x : 1;
  for (Quad term = sum; Abs(term) > Abs(sum) * 0x1p-113Q; n += 2)
    sum += term *= -x * x / ((n + 1) * (n + 2));
  return quadrant < 2 ? sum : -sum;
}
constexpr Quad Sin(Quad x) { return SinAhead(x, 0); }
constexpr Quad Cos(Quad x) { return SinAhead(x, 1); }
constexpr Quad Tan(Quad x) { return Sin(x) / Cos(x); }

constexpr Quad Atan(Quad x) {
  if (Abs(x) > 1) return WithSign(kPi / 2, x) - Atan(1 / x);
  return Abs(x) > 0.25Q ? 2 * Atan(x / (1 + Hypot(1, x))) : OddSeries(x, -x * x);
}
constexpr Quad Atan2(Quad y, Quad x) {
  Quad angle = 0;
  if (y != 0) angle = x == 0 ? kPi / 2 : Atan(Abs(y / x));
  return WithSign(WithSign(1, x) < 0 ? kPi - angle : angle, y);
}
constexpr Quad Asin(Quad x) { return Atan2(x, Sqrt((1 - x) * (1 + x))); }
constexpr Quad Acos(Quad x) { return Atan2(Sqrt((1 - x) * (1 + x)), x); }

constexpr Quad Sinh(Quad x) { return (Expm1(x) - Expm1(-x)) / 2; }
constexpr Quad Cosh(Quad x) { return (Exp(x) + Exp(-x)) / 2; }
constexpr Quad Tanh(Quad x) { return Abs(x) > 50 ? WithSign(1, x) : Sinh(x) / Cosh(x); }
constexpr Quad Asinh(Quad x) { return WithSign(Log1p(Abs(x) + x * x / (1 + Hypot(1, x))), x); }
constexpr Quad Acosh(Quad x) {
  return x < 1 ? NoConstantValue() : Log1p(x - 1 + Sqrt((x - 1) * (x + 1)));
}
constexpr Quad Atanh(Quad x) { return (Log1p(x) - Log1p(-x)) / 2; }

constexpr Quad ErfNearZero(Quad x) {
  Quad sum = x;
  Quad term = 2 * x * x * x / 3;
  for (int n = 5; sum + term != sum; term *= 2 * x * x / n, n += 2) sum += term;
  return 2 * sum * Exp(-x * x) / Sqrt(kPi);
}
constexpr Quad Erfc(Quad x) {
  if (x < -10) return 2;
  if (x < 3) return x > -3 ? 1 - ErfNearZero(x) : 2 - Erfc(-x);
  Quad fraction = x;  // Laplace's continued one
  for (int n = 200; n > 0; --n) fraction = x + n / (2 * fraction);
  return Exp(-x * x) / Sqrt(kPi) / fraction;
}
constexpr Quad Erf(Quad x) { return Abs(x) < 3 ? ErfNearZero(x) : WithSign(Erfc(-Abs(x)) - 1, x); }

constexpr Quad Tgamma(Quad x) {
  if (Abs(x) > 2000 || (x <= 0 && x == Trunc(x))) return NoConstantValue();
  Quad product = 1;
  if (x == Trunc(x)) {
    while (--x > 1) product *= x;
    return product;
  }
  // Stirling's series, from where it is exact enough.
  for (; x < 100; x += 1) product *= x;
  constexpr Quad kTerms[] = {-3617 / 122400.Q, 1 / 156.Q,  -691 / 360360.Q, 1 / 1188.Q,
                             -1 / 1680.Q,      1 / 1260.Q, -1 / 360.Q,      1 / 12.Q};
  Quad series = 0;
  for (const Quad term : kTerms) series = series / (x * x) + term;
  return Exp((x - 0.5Q) * Log(x) - x + series / x) * Sqrt(2 * kPi) / product;
}

}  // namespace hotjit_math

#endif  // HOTJIT_PRELUDE_QUAD_MATH_H_

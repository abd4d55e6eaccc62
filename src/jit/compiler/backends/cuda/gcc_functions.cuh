// GCC's built-in functions on bits, integers and bytes. Most are constant expressions, as in
// GCC. Those that only rename a function of <math.h> are the preamble's.
// Provides: __builtin_clz __builtin_clzl __builtin_clzll __builtin_ctz __builtin_ctzl
// __builtin_ctzll __builtin_popcount __builtin_popcountl __builtin_popcountll __builtin_ffs
// __builtin_ffsl __builtin_ffsll __builtin_parity __builtin_parityl __builtin_parityll
// __builtin_bswap16 __builtin_bswap32 __builtin_bswap64 __builtin_add_overflow
// __builtin_sub_overflow __builtin_mul_overflow __builtin_memmove __builtin_memcmp __builtin_memchr
// __builtin_strlen __builtin_strcmp __builtin_signbit __builtin_alloca.

constexpr int hotjit_count_ones(unsigned long long x) {
  int count = 0;
  for (; x != 0; x &= x - 1) ++count;
  return count;
}
constexpr int hotjit_bit_width(unsigned long long x) {
  int width = 0;
  for (; x != 0; x >>= 1) ++width;
  return width;
}

#define HOTJIT_BIT_FUNCTIONS(suffix, T, wide)                                              \
  constexpr int __builtin_popcount##suffix(unsigned T x) noexcept {                        \
    return __builtin_is_constant_evaluated() ? hotjit_count_ones(x) : __popc##wide(x);     \
  }                                                                                        \
  constexpr int __builtin_clz##suffix(unsigned T x) noexcept {                             \
    return __builtin_is_constant_evaluated() ? 8 * sizeof x - hotjit_bit_width(x)          \
                                             : __clz##wide(x);                             \
  }                                                                                        \
  constexpr int __builtin_ctz##suffix(unsigned T x) noexcept {                             \
    return __builtin_is_constant_evaluated() ? hotjit_count_ones(~x & (x - 1))             \
                                             : __clz##wide(__brev##wide(x));               \
  }                                                                                        \
  constexpr int __builtin_ffs##suffix(T x) noexcept {                                      \
    return __builtin_is_constant_evaluated() ? (x == 0 ? 0 : __builtin_ctz##suffix(x) + 1) \
                                             : __ffs##wide(x);                             \
  }                                                                                        \
  constexpr int __builtin_parity##suffix(unsigned T x) noexcept {                          \
    return __builtin_popcount##suffix(x) & 1;                                              \
  }
HOTJIT_BIT_FUNCTIONS(, int, )
HOTJIT_BIT_FUNCTIONS(l, long, ll)
HOTJIT_BIT_FUNCTIONS(ll, long long, ll)
#undef HOTJIT_BIT_FUNCTIONS

constexpr unsigned short __builtin_bswap16(unsigned short x) noexcept { return x << 8 | x >> 8; }
constexpr unsigned __builtin_bswap32(unsigned x) noexcept {
  if (!__builtin_is_constant_evaluated()) return __byte_perm(x, 0, 0x0123);
  return unsigned{__builtin_bswap16(x)} << 16 | __builtin_bswap16(x >> 16);
}
constexpr unsigned long __builtin_bswap64(unsigned long x) noexcept {
  return static_cast<unsigned long>(__builtin_bswap32(x)) << 32 | __builtin_bswap32(x >> 32);
}

// The exact result of two 64-bit operands fits, but for the largest unsigned products. Those wrap
// to a negative number of more than 64 bits or to one just below zero, which the last test sees.
#define HOTJIT_CHECKED(name, op)                                                  \
  template <class A, class B, class Result>                                       \
  constexpr bool __builtin_##name##_overflow(A a, B b, Result* result) noexcept { \
    static_assert(sizeof a <= 8 && sizeof b <= 8 && sizeof *result <= 8);         \
    const __int128 exact = static_cast<unsigned __int128>(a) op b;                \
    *result = static_cast<Result>(exact);                                         \
    return *result != exact || (#op[0] == '*' && a > 0 && b > 0 && exact < 0);    \
  }
HOTJIT_CHECKED(add, +)
HOTJIT_CHECKED(sub, -)
HOTJIT_CHECKED(mul, *)
#undef HOTJIT_CHECKED

constexpr bool __builtin_signbit(float x) noexcept { return __builtin_bit_cast(int, x) < 0; }
template <class T>
constexpr bool __builtin_signbit(T x) noexcept {
  return __builtin_bit_cast(long, static_cast<double>(x)) < 0;
}

// The memory lasts until the function that this is inlined into returns.
__forceinline__ void* __builtin_alloca(size_t size) noexcept {
  void* memory;
  asm volatile("alloca.u64 %0, %1, 16;\ncvta.local.u64 %0, %0;" : "=l"(memory) : "l"(size));
  return memory;
}

constexpr size_t __builtin_strlen(const char* text) noexcept {
  size_t size = 0;
  while (text[size] != '\0') ++size;
  return size;
}

constexpr int __builtin_strcmp(const char* a, const char* b) noexcept {
  for (; *a != '\0' && *a == *b; ++a) ++b;
  return static_cast<unsigned char>(*a) - static_cast<unsigned char>(*b);
}

constexpr int __builtin_memcmp(const char* a, const char* b, size_t size) noexcept {
  using Byte = unsigned char;
  for (size_t i = 0; i < size; ++i) {
    if (a[i] != b[i]) return Byte(a[i]) - Byte(b[i]);
  }
  return 0;
}
inline int __builtin_memcmp(const void* a, const void* b, size_t size) noexcept {
  return __builtin_memcmp(static_cast<const char*>(a), static_cast<const char*>(b), size);
}

inline void* __builtin_memchr(const void* bytes, int value, size_t size) noexcept {
  for (char *at = (char*)bytes, *end = at + size; at != end; ++at) {
    if (*at == static_cast<char>(value)) return at;
  }
  return nullptr;
}

inline void* __builtin_memmove(void* to, const void* from, size_t size) noexcept {
  for (size_t i = 0; i < size; ++i) {
    const size_t at = to < from ? i : size - 1 - i;
    static_cast<char*>(to)[at] = static_cast<const char*>(from)[at];
  }
  return to;
}

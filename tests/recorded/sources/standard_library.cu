// What kernels take from the standard headers.
#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

struct Padded {
  int8_t a;
  std::uint64_t b;
};

template <class T>
__device__ void limits(double* out) {
  using Limits = std::numeric_limits<T>;
  static_assert(Limits::is_signed == std::is_signed_v<T>);
  out[0] = Limits::min();
  out[1] = Limits::max();
  out[2] = Limits::lowest();
  out[3] = Limits::epsilon();
  out[4] = Limits::infinity();
  out[5] = Limits::digits * 100 + Limits::digits10;
  out[6] = Limits::denorm_min();
}

template <class... Types, size_t... kIndices>
__device__ void all_limits(double* out, std::index_sequence<kIndices...>) {
  (limits<Types>(out + 7 * kIndices), ...);
}

__global__ void constants(double* out) {
  all_limits<bool, int8_t, uint16_t, int, int64_t, size_t, float, double>(
      out, std::make_index_sequence<8>());
  constexpr double kValues[] = {
      -INFINITY, HUGE_VAL, FLT_MAX,    FLT_MIN,    FLT_EPSILON,        DBL_MAX, DBL_EPSILON, M_PI,
      M_SQRT1_2, INT_MIN,  UINT32_MAX, INT64_C(5), offsetof(Padded, b)};
#pragma unroll
  for (int i = 0; i < 13; ++i) out[100 + i] = kValues[i];
#ifdef __GNUC__
  reinterpret_cast<float*>(out)[400] = NAN;
#endif
}

__global__ void traits(uint* out) {
  static_assert(std::is_same_v<int64_t, long> && std::is_same_v<std::uintptr_t, unsigned long>);
  static_assert(std::is_same_v<std::decay_t<const int (&)[2]>, const int*>);
  static_assert(std::is_same_v<std::make_unsigned_t<long long>, unsigned long long>);
  static_assert(std::is_same_v<std::common_type_t<char, long, float>, float>);
  static_assert(std::is_same_v<std::remove_cv_t<const volatile int>, int>);
  static_assert(!std::is_integral<float*>::value && !std::is_signed_v<Padded>);
  static_assert(std::is_convertible_v<int, float> && std::is_trivially_copyable_v<Padded>);
  *out = sizeof(std::conditional_t<std::is_unsigned_v<ushort>, char, int>);
}

__global__ void containers(float* x, std::array<float, 4> weights, std::pair<int, int> range) {
  x[0] = std::max(x[1], weights[3]) + std::min(range.first, 3);
}

void run(float* x, int n) {
  constants<<<1, 1>>>(reinterpret_cast<double*>(x));
  traits<<<1, 1>>>(reinterpret_cast<uint*>(x));
  containers<<<1, 1>>>(x, {1, 2, 3, 4}, {n, 5});
}

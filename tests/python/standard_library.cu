// One use of each of the C++ library's headers that a slice can get. Both halves check the
// assertions, and the parameter's layout is compared too.
#include <algorithm>
#include <array>
#include <bitset>
#include <chrono>
#include <complex>
#include <cstddef>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <ratio>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

struct Empty {};
struct Tag {
  int value;
};
template <>
struct std::is_floating_point<Tag> : std::true_type {};

static_assert(std::is_floating_point_v<Tag> && std::is_arithmetic_v<Tag>);
static_assert(std::numeric_limits<const short>::lowest() == -32768);
static_assert(!std::numeric_limits<Tag>::is_specialized);

struct Parameters {
  std::tuple<char, Empty, double, int> mixed;
  std::optional<float> scale;
  std::variant<int, double> either;
  std::array<std::byte, 3> bytes;
  std::complex<double> z;
  std::bitset<70> mask;
  std::chrono::duration<int, std::milli> wait;
  std::string_view name;
};

struct Host {
  static constexpr int kWidth = std::gcd(96, 64);
  std::map<std::string, std::vector<std::unique_ptr<int>>> named;
  std::unordered_map<int, std::set<int>> groups;
  std::unordered_set<int> seen;
};

__global__ void use(float* x, Parameters p) {
  const auto [letter, empty, wide, count] = p.mixed;
  x[0] = std::invoke(std::plus<>(), wide, count) + p.scale.value_or(1) + p.either.index();
  x[1] = std::clamp(x[1], 0.f, 1.f) + std::to_integer<int>(p.bytes[1]) + p.z.imag() + p.mask[3];
  x[2] = p.wait.count() + p.name.size() + *std::make_reverse_iterator(x + Host::kWidth);
  std::swap(x[3], x[4]);
}

#if __cplusplus > 201703L
#include <bit>
#include <compare>
#include <concepts>
#include <numbers>
#include <span>

template <std::floating_point T>
__global__ void use_newer(std::span<T> x, std::span<const T, 4> fixed) {
  x[std::bit_width(x.size())] = fixed[3] * std::numbers::pi_v<T> + std::is_lt(x.size() <=> 3u);
}
template __global__ void use_newer(std::span<float>, std::span<const float, 4>);
#endif

// The types that torch computes and accumulates in.
// Provides: opmath_type acc_type.
// Needs: type_traits.

namespace c10 {
struct Half;
struct BFloat16;
}  // namespace c10

namespace at {

template <class T>
using opmath_type = std::conditional_t<std::hotjit_is_any<T, c10::Half, c10::BFloat16>, float, T>;

template <class T, bool kOnGpu>
using acc_type = std::conditional_t<
    std::is_integral_v<T> && !std::is_same_v<T, bool>, long,
    std::conditional_t<std::is_same_v<T, float> && !kOnGpu, double, opmath_type<T>>>;

}  // namespace at

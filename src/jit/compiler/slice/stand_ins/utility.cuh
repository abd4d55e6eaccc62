// The common part of <utility>.
// Provides: move forward swap pair make_pair integer_sequence index_sequence make_integer_sequence
// make_index_sequence index_sequence_for.
// Needs: type_traits.

namespace std {

// NVRTC has these built in.
#ifdef __HIP__
template <class T>
constexpr remove_reference_t<T>&& move(T&& value) noexcept {
  return static_cast<remove_reference_t<T>&&>(value);
}
template <class T>
constexpr T&& forward(remove_reference_t<T>& value) noexcept {
  return static_cast<T&&>(value);
}
#endif

template <class T>
constexpr void swap(T& a, T& b) {
  T old_a = static_cast<T&&>(a);
  a = static_cast<T&&>(b);
  b = static_cast<T&&>(old_a);
}

template <class A, class B>
struct pair {
  using first_type = A;
  using second_type = B;

  constexpr pair() : first(), second() {}
  constexpr pair(const A& a, const B& b) : first(a), second(b) {}
  template <class C, class D>
  constexpr pair(const pair<C, D>& other) : first(other.first), second(other.second) {}

  friend constexpr bool operator==(const pair& x, const pair& y) {
    return x.first == y.first && x.second == y.second;
  }
  friend constexpr bool operator!=(const pair& x, const pair& y) { return !(x == y); }
  friend constexpr bool operator<(const pair& x, const pair& y) {
    return x.first < y.first || (!(y.first < x.first) && x.second < y.second);
  }

  A first;
  B second;
};

template <class A, class B>
constexpr pair<A, B> make_pair(A a, B b) {
  return {a, b};
}

template <class T, T... kValues>
struct integer_sequence {
  using value_type = T;
  static constexpr size_t size() noexcept { return sizeof...(kValues); }
};

// Doubling keeps the instantiation depth logarithmic.
template <class T, size_t kCount, T... kHalf>
auto hotjit_double(integer_sequence<T, kHalf...>)
    -> conditional_t<kCount % 2 == 0, integer_sequence<T, kHalf..., T(kCount / 2 + kHalf)...>,
                     integer_sequence<T, kHalf..., T(kCount / 2 + kHalf)..., T(kCount - 1)>>;
template <class T, size_t kCount>
struct hotjit_count
    : hotjit_is<decltype(hotjit_double<T, kCount>(typename hotjit_count<T, kCount / 2>::type()))> {
};
template <class T>
struct hotjit_count<T, 0> : hotjit_is<integer_sequence<T>> {};

template <class T, T kCount>
using make_integer_sequence = typename hotjit_count<T, kCount>::type;
template <size_t... kValues>
using index_sequence = integer_sequence<size_t, kValues...>;
template <size_t kCount>
using make_index_sequence = make_integer_sequence<size_t, kCount>;
template <class... Types>
using index_sequence_for = make_index_sequence<sizeof...(Types)>;

}  // namespace std

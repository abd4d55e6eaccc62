// std::array, with the host's layout.
// Provides: array.

namespace std {

template <class T, size_t kSize>
struct array {
  using value_type = T;
  using size_type = size_t;

  constexpr T& operator[](size_t index) { return elements[index]; }
  constexpr const T& operator[](size_t index) const { return elements[index]; }
  constexpr T* data() { return elements; }
  constexpr const T* data() const { return elements; }
  constexpr T* begin() { return elements; }
  constexpr const T* begin() const { return elements; }
  constexpr T* end() { return elements + kSize; }
  constexpr const T* end() const { return elements + kSize; }
  constexpr T& front() { return elements[0]; }
  constexpr const T& front() const { return elements[0]; }
  constexpr T& back() { return elements[kSize - 1]; }
  constexpr const T& back() const { return elements[kSize - 1]; }
  constexpr size_t size() const { return kSize; }
  constexpr bool empty() const { return false; }
  constexpr void fill(const T& value) {
    for (T& element : elements) element = value;
  }

  T elements[kSize];
};

template <class T, class... Rest>
array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

}  // namespace std

// The part of <algorithm> that kernels use.
// Provides: min max clamp initializer_list.

namespace std {

// NVRTC has this built in.
#ifdef __HIP__
template <class T>
class initializer_list {
 public:
  constexpr const T* begin() const { return first_; }
  constexpr const T* end() const { return first_ + size_; }
  constexpr size_t size() const { return size_; }

 private:
  const T* first_ = nullptr;
  size_t size_ = 0;
};
#endif

template <class T>
constexpr const T& min(const T& a, const T& b) {
  if (b < a) return b;
  return a;
}

template <class T>
constexpr const T& max(const T& a, const T& b) {
  if (a < b) return b;
  return a;
}

template <class T>
constexpr T min(initializer_list<T> values) {
  const T* least = values.begin();
  for (const T* value = least; value != values.end(); ++value) least = &std::min(*least, *value);
  return *least;
}

template <class T>
constexpr T max(initializer_list<T> values) {
  const T* most = values.begin();
  for (const T* value = most; value != values.end(); ++value) most = &std::max(*most, *value);
  return *most;
}

template <class T>
constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return std::min(std::max(value, low), high);
}

}  // namespace std

// HOTJIT_CHECK(condition) << "why" throws hotjit::Error when the condition is false.
// HOTJIT_CHECK_EQ(a, b) and its siblings evaluate each operand once and print both.
#ifndef HOTJIT_CHECK_H_
#define HOTJIT_CHECK_H_

#include <hotjit/dtype.h>
#include <hotjit/export.h>

#include <iosfwd>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hotjit::detail {

// Builds a failed check's message. The formatting lives in the runtime, so that a check adds a few
// calls to a module and no stream code.
class HOTJIT_API CheckFailure {
 public:
  CheckFailure() = default;
  CheckFailure(const char* file, int line, const char* condition);
  CheckFailure(CheckFailure&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  CheckFailure& operator=(CheckFailure&&) = delete;
  ~CheckFailure() {
    if (state_ != nullptr) Discard();
  }

  explicit operator bool() const { return state_ != nullptr; }
  [[noreturn]] void Throw() const;
  // What is printed after this is the user's explanation.
  CheckFailure& Explanation();

  template <class T>
  CheckFailure& operator<<(const T& value) {
    if constexpr (std::is_same_v<T, DLDataType> || std::is_same_v<T, DLDevice> ||
                  std::is_same_v<T, bool> || std::is_same_v<T, char>) {
      Print(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      Print(static_cast<double>(value));
    } else if constexpr (std::is_unsigned_v<T>) {
      Print(static_cast<uint64_t>(value));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      Print(static_cast<int64_t>(value));
    } else if constexpr (std::is_null_pointer_v<T>) {
      Print("nullptr");
    } else if constexpr (std::is_convertible_v<const T&, const char*>) {
      Print(static_cast<const char*>(value));
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      Print(std::string_view(value));
    } else if constexpr (std::is_convertible_v<const T&, const void*>) {
      Print(static_cast<const void*>(value));
    } else {
      stream() << value;
    }
    return *this;
  }
  CheckFailure& operator<<(std::ostream& (*manipulator)(std::ostream&));

 private:
  struct State;

  void Print(bool value);
  void Print(char value);
  void Print(int64_t value);
  void Print(uint64_t value);
  void Print(double value);
  void Print(const char* value);
  void Print(std::string_view value);
  void Print(const void* value);
  void Print(DLDataType value);
  void Print(DLDevice value);
  std::ostream& stream();
  void Discard() noexcept;

  State* state_ = nullptr;
};

// `&` binds looser than `<<`, so this throws once the whole message is there.
struct Thrower {
  [[noreturn]] void operator&(const CheckFailure& failure) const { failure.Throw(); }
};

template <class A, class B, class Compare>
CheckFailure CheckBinary(const A& a, const B& b, Compare holds, const char* file, int line,
                         const char* condition) {
  if (holds(a, b)) return {};
  CheckFailure failure(file, line, condition);
  failure << " (" << a << " vs. " << b << ")";
  return failure;
}

}  // namespace hotjit::detail

#define HOTJIT_CHECK(...)                     \
  while (__builtin_expect(!(__VA_ARGS__), 0)) \
  ::hotjit::detail::Thrower() &               \
      ::hotjit::detail::CheckFailure(__FILE__, __LINE__, #__VA_ARGS__).Explanation()

#define HOTJIT_CHECK_BINARY(a, op, b)                                                         \
  while (auto hotjit_failure = ::hotjit::detail::CheckBinary(                                 \
             a, b,                                                                            \
             [](const auto& hotjit_a, const auto& hotjit_b) { return hotjit_a op hotjit_b; }, \
             __FILE__, __LINE__, #a " " #op " " #b))                                          \
  ::hotjit::detail::Thrower() & hotjit_failure.Explanation()

#define HOTJIT_CHECK_EQ(a, b) HOTJIT_CHECK_BINARY(a, ==, b)
#define HOTJIT_CHECK_NE(a, b) HOTJIT_CHECK_BINARY(a, !=, b)
#define HOTJIT_CHECK_LT(a, b) HOTJIT_CHECK_BINARY(a, <, b)
#define HOTJIT_CHECK_LE(a, b) HOTJIT_CHECK_BINARY(a, <=, b)
#define HOTJIT_CHECK_GT(a, b) HOTJIT_CHECK_BINARY(a, >, b)
#define HOTJIT_CHECK_GE(a, b) HOTJIT_CHECK_BINARY(a, >=, b)

#endif  // HOTJIT_CHECK_H_

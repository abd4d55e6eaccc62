// HOTJIT_CHECK(condition) << "why" throws hotjit::Error when the condition is false.
// HOTJIT_CHECK_EQ(a, b) and its siblings evaluate each operand once and print both.
#ifndef HOTJIT_CHECK_H_
#define HOTJIT_CHECK_H_

#include <hotjit/dtype.h>
#include <hotjit/export.h>
#include <hotjit/tensor.h>

#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hotjit::detail {

// Builds a failed check's message. The formatting lives in the runtime, so that a check adds a few
// calls to a module and no stream code.
class HOTJIT_API CheckFailure {
 public:
  CheckFailure(const char* file, int line, const char* condition);
  CheckFailure(const CheckFailure&) = delete;
  CheckFailure& operator=(const CheckFailure&) = delete;
  ~CheckFailure();

  [[noreturn]] void Throw() const;
  // What is printed after this is the user's explanation.
  CheckFailure& Explanation();

  // Overloads and not one template, which every module would have to instantiate.
  CheckFailure& operator<<(bool value);
  CheckFailure& operator<<(char value);
  CheckFailure& operator<<(int value);
  CheckFailure& operator<<(long value);
  CheckFailure& operator<<(long long value);
  CheckFailure& operator<<(unsigned value);
  CheckFailure& operator<<(unsigned long value);
  CheckFailure& operator<<(unsigned long long value);
  CheckFailure& operator<<(double value);
  CheckFailure& operator<<(long double value);
  CheckFailure& operator<<(const char* value);
  CheckFailure& operator<<(const std::string& value);
  CheckFailure& operator<<(std::string_view value);
  CheckFailure& operator<<(const void* value);
  CheckFailure& operator<<(std::nullptr_t value);
  CheckFailure& operator<<(DLDataType value);
  CheckFailure& operator<<(DLDevice value);
  CheckFailure& operator<<(Shape value);
  CheckFailure& operator<<(const std::vector<int64_t>& value);
#ifdef __FLT16_MAX__
  CheckFailure& operator<<(_Float16 value) { return *this << static_cast<float>(value); }
#endif
  template <class T, std::enable_if_t<kIsBFloat16<T> && !__is_class(T), bool> = true>
  CheckFailure& operator<<(T value) {
    return *this << static_cast<float>(value);
  }
  CheckFailure& operator<<(std::ostream& (*manipulator)(std::ostream&));

  template <class T, std::enable_if_t<__is_class(T) || __is_enum(T), int> = 0>
  CheckFailure& operator<<(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      *this << static_cast<long>(value);
    } else if constexpr (std::is_base_of_v<Shape, T>) {
      *this << static_cast<const Shape&>(value);
    } else if constexpr (std::is_convertible_v<T, float>) {
      *this << static_cast<float>(value);  // half and its kin
    } else {
      stream() << value;
    }
    return *this;
  }

 private:
  struct State;

  std::ostream& stream();

  State* state_;
};

class HOTJIT_API CopiedShape : public Shape {
 public:
  explicit CopiedShape(Shape shape);
  CopiedShape(const CopiedShape&) = delete;
  CopiedShape& operator=(const CopiedShape&) = delete;
  ~CopiedShape();
};

// `(Operand(), x)` is just x, unless x is a Shape, which may borrow its sizes from a temporary.
struct Operand {
  template <class T, std::enable_if_t<std::is_same_v<T, Shape>, int> = 0>
  CopiedShape operator,(const T& shape) const {
    return CopiedShape(shape);
  }
};

// `&` binds looser than `<<`, so this throws once the whole message is there.
struct Thrower {
  [[noreturn]] void operator&(const CheckFailure& failure) const { failure.Throw(); }
};

}  // namespace hotjit::detail

#define HOTJIT_CHECK(...)                     \
  while (__builtin_expect(!(__VA_ARGS__), 0)) \
  ::hotjit::detail::Thrower() &               \
      ::hotjit::detail::CheckFailure(__FILE__, __LINE__, #__VA_ARGS__).Explanation()

// The operands are copied, because a reference might point into a temporary.
#define HOTJIT_CHECK_BINARY(a, op, b)                                          \
  if (const auto hotjit_a = (::hotjit::detail::Operand(), (a)); false) {       \
  } else if (const auto hotjit_b = (::hotjit::detail::Operand(), (b));         \
             __builtin_expect(hotjit_a op hotjit_b, 1)) {                      \
  } else                                                                       \
    ::hotjit::detail::Thrower() &                                              \
        (::hotjit::detail::CheckFailure(__FILE__, __LINE__, #a " " #op " " #b) \
         << " (" << hotjit_a << " vs. " << hotjit_b << ")")                    \
            .Explanation()

#define HOTJIT_CHECK_EQ(a, b) HOTJIT_CHECK_BINARY(a, ==, b)
#define HOTJIT_CHECK_NE(a, b) HOTJIT_CHECK_BINARY(a, !=, b)
#define HOTJIT_CHECK_LT(a, b) HOTJIT_CHECK_BINARY(a, <, b)
#define HOTJIT_CHECK_LE(a, b) HOTJIT_CHECK_BINARY(a, <=, b)
#define HOTJIT_CHECK_GT(a, b) HOTJIT_CHECK_BINARY(a, >, b)
#define HOTJIT_CHECK_GE(a, b) HOTJIT_CHECK_BINARY(a, >=, b)

#endif  // HOTJIT_CHECK_H_

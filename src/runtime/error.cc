#include <hotjit/check.h>
#include <hotjit/error.h>

#include <algorithm>
#include <sstream>

namespace hotjit {

Error::Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
Error::~Error() = default;

LoadError::LoadError(const std::string& reason)
    : Error(Kind::kRuntime, "cannot load the module: " + reason) {}
LoadError::~LoadError() = default;

namespace detail {

struct CheckFailure::State {
  std::string headline;
  std::ostringstream text;
};

CheckFailure::CheckFailure(const char* file, int line, const char* condition) : state_(new State) {
  state_->text << std::boolalpha << file << ":" << line << ": check failed: " << condition;
}

CheckFailure& CheckFailure::Explanation() {
  state_->headline = state_->text.str();
  state_->text.str("");
  return *this;
}

void CheckFailure::Throw() const {
  const std::string explanation = state_->text.str();
  throw Error(Error::Kind::kRuntime,
              state_->headline + (explanation.empty() ? "" : ": ") + explanation);
}

CheckFailure::~CheckFailure() { delete state_; }

std::ostream& CheckFailure::stream() { return state_->text; }

#define HOTJIT_PRINT(Type, printed)                    \
  CheckFailure& CheckFailure::operator<<(Type value) { \
    stream() << (printed);                             \
    return *this;                                      \
  }
using Manipulator = std::ostream& (*)(std::ostream&);
HOTJIT_PRINT(bool, value)
HOTJIT_PRINT(char, value)
HOTJIT_PRINT(int, value)
HOTJIT_PRINT(long, value)
HOTJIT_PRINT(long long, value)
HOTJIT_PRINT(unsigned, value)
HOTJIT_PRINT(unsigned long, value)
HOTJIT_PRINT(unsigned long long, value)
HOTJIT_PRINT(double, value)
HOTJIT_PRINT(long double, value)
HOTJIT_PRINT(const std::string&, value)
HOTJIT_PRINT(std::string_view, value)
HOTJIT_PRINT(const void*, value)
HOTJIT_PRINT(std::nullptr_t, value)
HOTJIT_PRINT(Manipulator, value)
HOTJIT_PRINT(const char*, value == nullptr ? "nullptr" : value)
HOTJIT_PRINT(DLDataType, ToString(value))
HOTJIT_PRINT(DLDevice, ToString(value))
HOTJIT_PRINT(Shape, ToString(value))
HOTJIT_PRINT(const std::vector<int64_t>&, ToString(Shape(value)))
#undef HOTJIT_PRINT

CopiedShape::CopiedShape(Shape shape) : Shape(new int64_t[shape.size()], shape.size()) {
  std::ranges::copy(shape, const_cast<int64_t*>(begin()));
}

CopiedShape::~CopiedShape() { delete[] begin(); }

}  // namespace detail
}  // namespace hotjit

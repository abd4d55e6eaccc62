#include <hotjit/check.h>
#include <hotjit/error.h>

#include <sstream>

namespace hotjit {

Error::Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
Error::~Error() = default;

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

CheckFailure& CheckFailure::operator<<(std::ostream& (*manipulator)(std::ostream&)) {
  manipulator(stream());
  return *this;
}

void CheckFailure::Print(bool value) { stream() << value; }
void CheckFailure::Print(char value) { stream() << value; }
void CheckFailure::Print(int64_t value) { stream() << value; }
void CheckFailure::Print(uint64_t value) { stream() << value; }
void CheckFailure::Print(double value) { stream() << value; }
void CheckFailure::Print(const char* value) { stream() << (value == nullptr ? "nullptr" : value); }
void CheckFailure::Print(std::string_view value) { stream() << value; }
void CheckFailure::Print(const void* value) { stream() << value; }
void CheckFailure::Print(DLDataType value) { stream() << ToString(value); }
void CheckFailure::Print(DLDevice value) { stream() << ToString(value); }
std::ostream& CheckFailure::stream() { return state_->text; }
void CheckFailure::Discard() noexcept { delete state_; }

}  // namespace detail
}  // namespace hotjit

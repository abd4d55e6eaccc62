#ifndef HOTJIT_ERROR_H_
#define HOTJIT_ERROR_H_

#include <hotjit/export.h>

#include <stdexcept>
#include <string>

namespace hotjit {

// A failed check, a bad argument or a bad option. Python raises the exception that `kind` names.
class HOTJIT_API Error : public std::runtime_error {
 public:
  enum class Kind { kRuntime, kType, kValue, kOverflow, kIndex };

  Error(Kind kind, const std::string& message);
  ~Error() override;

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// A module was built or found in the cache, and this process could not load it.
class HOTJIT_API LoadError : public Error {
 public:
  explicit LoadError(const std::string& reason);
  ~LoadError() override;
};

}  // namespace hotjit

#endif  // HOTJIT_ERROR_H_

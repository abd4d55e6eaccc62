#ifndef HOTJIT_COMPILE_ERROR_H_
#define HOTJIT_COMPILE_ERROR_H_

#include <hotjit/export.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace hotjit {

struct Diagnostic {
  std::string file;  // "cpp_sources[0]" or a path; empty if no place is to blame
  int line = 0;      // from 1
  int column = 0;    // from 1, in bytes
  std::string message;
};

// A build that failed. what() starts with the first error, its source line and a caret.
class HOTJIT_API CompileError : public std::runtime_error {
 public:
  explicit CompileError(const std::string& message, std::vector<Diagnostic> diagnostics = {},
                        std::string log = {});
  ~CompileError() override;

  // The errors, in order.
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
  // All that the compilers and the linker said, warnings too.
  const std::string& log() const { return log_; }

 private:
  std::vector<Diagnostic> diagnostics_;
  std::string log_;
};

}  // namespace hotjit

#endif  // HOTJIT_COMPILE_ERROR_H_

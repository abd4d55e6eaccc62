// Stops a build that has run away. Each check throws CompileError, naming the variable to raise.
#ifndef HOTJIT_JIT_CLIENT_LIMITS_H_
#define HOTJIT_JIT_CLIENT_LIMITS_H_

#include <hotjit/compile_error.h>
#include <hotjit/compile_options.h>
#include <sys/types.h>

#include <chrono>
#include <cstdint>

namespace hotjit {

void CheckSourceSize(const CompileOptions& options);

class OverMemoryLimit : public CompileError {
 public:
  using CompileError::CompileError;
};

// Made when a compiler process takes a job, and asked every few milliseconds while it works.
class BuildWatch {
 public:
  explicit BuildWatch(pid_t compiler);

  void Check();

 private:
  pid_t compiler_;
  double most_seconds_;
  uint64_t most_bytes_;
  double seconds_ = 0;
  std::chrono::steady_clock::time_point last_check_ = std::chrono::steady_clock::now();
};

uint64_t CompilerMemoryLimit();

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_LIMITS_H_

#ifndef HOTJIT_SUPPORT_STOPWATCH_H_
#define HOTJIT_SUPPORT_STOPWATCH_H_

#include <chrono>

namespace hotjit {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_STOPWATCH_H_

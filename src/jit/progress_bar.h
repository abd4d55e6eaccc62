#ifndef HOTJIT_JIT_PROGRESS_BAR_H_
#define HOTJIT_JIT_PROGRESS_BAR_H_

#include <cstddef>
#include <string>

#include "src/jit/stopwatch.h"

namespace hotjit {

// One line on stderr, and only if that is a terminal.
class ProgressBar {
 public:
  ProgressBar(size_t total, bool is_wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(size_t done, size_t failed);

 private:
  size_t total_;
  bool is_visible_;
  Stopwatch stopwatch_;
  std::string shown_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_PROGRESS_BAR_H_

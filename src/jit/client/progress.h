// How far a build or a batch has come.
#ifndef HOTJIT_JIT_CLIENT_PROGRESS_H_
#define HOTJIT_JIT_CLIENT_PROGRESS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "src/support/stopwatch.h"
#include "src/support/terminal.h"

namespace hotjit {

// The stages of one build. A terminal is told of them once the build has become slow.
class BuildProgress {
 public:
  // An empty `label` keeps the terminal out of it.
  explicit BuildProgress(std::string label) : label_(std::move(label)) {}

  // Ends the current stage. An empty name begins no other.
  void Begin(const std::string& stage);
  // Shown after the stage's name, until the next stage begins.
  void SetDetail(std::string detail) { detail_ = std::move(detail); }
  void Show();
  // As "parsing 12.3 ms, linking 4.5 ms".
  std::string DescribeTimes() const;

 private:
  struct Stage {
    std::string name;
    double seconds = 0;
  };

  std::string label_;
  Stopwatch total_;
  std::vector<Stage> stages_;
  Stopwatch in_stage_;
  std::string current_;
  std::string detail_;
  StatusLine line_;
};

class ProgressBar {
 public:
  ProgressBar(size_t total, bool is_wanted) : total_(is_wanted ? total : 0) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { line_.Keep(); }

  void Show(size_t done, size_t failed);

 private:
  size_t total_;
  Stopwatch stopwatch_;
  StatusLine line_;
};

// As "12.3 ms".
std::string SpellSeconds(double seconds);

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_PROGRESS_H_

#include "src/jit/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "cache/settings.h"

namespace hotjit {
namespace {

constexpr size_t kWidth = 24;

}  // namespace

ProgressBar::ProgressBar(size_t total, bool is_wanted)
    : total_(total),
      is_visible_(is_wanted && total > 0 && isatty(STDERR_FILENO) != 0 &&
                  cache::EnvironmentVariable("TERM") != "dumb") {}

ProgressBar::~ProgressBar() {
  if (!shown_.empty()) std::fputs("\n", stderr);
}

void ProgressBar::Show(size_t done, size_t failed) {
  if (!is_visible_) return;
  const size_t filled = kWidth * done / total_;
  std::string line = "hotjit: [" + std::string(filled, '#') + std::string(kWidth - filled, '.') +
                     "] " + std::to_string(done) + "/" + std::to_string(total_);
  if (failed > 0) line += ", " + std::to_string(failed) + " failed";
  line += ", " + std::to_string(static_cast<int>(stopwatch_.seconds())) + " s";
  // A line that wraps cannot be drawn over.
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    line = line.substr(0, window.ws_col - 1);
  }
  if (line == shown_) return;
  // The cursor rests at the start, so that a warning replaces the bar.
  std::fprintf(stderr, "%s\033[K\r", line.c_str());
  shown_ = std::move(line);
}

}  // namespace hotjit

#include "src/support/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "src/support/environment.h"

namespace hotjit {

bool IsStderrTerminal() {
  return isatty(STDERR_FILENO) != 0 && EnvironmentVariable("TERM") != "dumb";
}

StatusLine::~StatusLine() {
  if (!shown_.empty()) std::fputs("\033[K", stderr);
}

void StatusLine::Show(std::string text) {
  if (!IsStderrTerminal()) return;
  // A line that wraps cannot be drawn over.
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    text = text.substr(0, window.ws_col - 1);
  }
  if (text == shown_) return;
  // The cursor rests at the start, so that a warning replaces the line.
  std::fprintf(stderr, "%s\033[K\r", text.c_str());
  shown_ = std::move(text);
}

void StatusLine::Keep() {
  if (!std::exchange(shown_, {}).empty()) std::fputs("\n", stderr);
}

}  // namespace hotjit

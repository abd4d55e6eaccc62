#ifndef HOTJIT_SUPPORT_TERMINAL_H_
#define HOTJIT_SUPPORT_TERMINAL_H_

#include <string>

namespace hotjit {

bool IsStderrTerminal();

// One line on stderr that is drawn over, and only if that is a terminal.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  // Erases the line.
  ~StatusLine();

  void Show(std::string text);
  // Leaves what is shown on the screen.
  void Keep();

 private:
  std::string shown_;
};

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_TERMINAL_H_

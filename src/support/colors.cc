#include <hotjit/log.h>

#include <string_view>
#include <utility>

#include "src/support/environment.h"
#include "src/support/terminal.h"

namespace hotjit {
namespace {

constexpr const char* kBold = "\033[1m";
constexpr const char* kGreen = "\033[1;32m";
constexpr const char* kPlain = "\033[0m";
constexpr std::pair<std::string_view, const char*> kSeverities[] = {
    {"error: ", "\033[1;31m"}, {"warning: ", "\033[1;35m"}, {"note: ", "\033[1;36m"}};

std::string ColorLine(const std::string& line) {
  const size_t margin = line.find_first_not_of(" 0123456789");
  if (margin != std::string::npos && line[margin] == '|') {
    const bool is_caret = line.find_first_not_of(" \t|") == line.size() - 1 && line.ends_with('^');
    return is_caret ? line.substr(0, line.size() - 1) + kGreen + "^" + kPlain : line;
  }
  for (size_t word = 0; word < line.size(); ++word) {
    if (word > 0 && line[word - 1] != ' ') continue;
    for (const auto& [severity, color] : kSeverities) {
      if (line.compare(word, severity.size(), severity) != 0) continue;
      return kBold + line.substr(0, word) + color + std::string(severity) + kPlain +
             line.substr(word + severity.size());
    }
  }
  return line;
}

}  // namespace

std::string ColorForStderr(const std::string& diagnostics) {
  if (!IsStderrTerminal() || !EnvironmentVariable("NO_COLOR").empty()) return diagnostics;
  std::string colored;
  for (size_t begin = 0, end = 0; begin < diagnostics.size(); begin = end + 1) {
    end = std::min(diagnostics.find('\n', begin), diagnostics.size());
    colored += ColorLine(diagnostics.substr(begin, end - begin)) + diagnostics.substr(end, 1);
  }
  return colored;
}

}  // namespace hotjit

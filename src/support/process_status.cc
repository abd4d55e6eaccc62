#include "src/support/process_status.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <vector>

namespace hotjit {

std::string ReadProcFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return "";
  std::array<char, 1024> text{};
  const ssize_t size = read(descriptor, text.data(), text.size());
  close(descriptor);
  return size > 0 ? std::string(text.data(), size) : "";
}

std::optional<ProcessStatus> StatusOf(pid_t pid) {
  const std::string line = ReadProcFile("/proc/" + std::to_string(pid) + "/stat");
  // The fields after the program's name, which may itself hold anything.
  std::vector<const char*> fields;
  for (size_t at = line.rfind(')'); (at = line.find(' ', at)) != std::string::npos;) {
    fields.push_back(&line[++at]);
  }
  constexpr size_t kStartTime = 19;
  constexpr size_t kResidentPages = 21;
  if (fields.size() <= kResidentPages) return std::nullopt;
  const char state = *fields[0];
  return ProcessStatus{state == 'T', state == 'Z' || state == 'X',
                       std::strtoull(fields[kStartTime], nullptr, 10),
                       std::strtoull(fields[kResidentPages], nullptr, 10) * getpagesize()};
}

}  // namespace hotjit

#include "cache/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <string_view>
#include <system_error>
#include <tuple>

#include "cache/digest.h"
#include "cache/files.h"

namespace hotjit::cache {
namespace {

constexpr off_t kEmptyEveryBytes = 128 << 10;
// The journal grows to this size only while the index cannot be written.
constexpr off_t kLargestBytes = 8 << 20;
constexpr size_t kCheckDigits = 8;

std::string LineCheck(std::string_view body) {
  return Digest::Of(body).Hex().substr(0, kCheckDigits) + " ";
}

// A line is "<check> <kind> <time> <subject>".
void ParseLine(std::string_view line, std::vector<Event>& events) {
  if (line.size() < kCheckDigits + 3) return;
  const std::string_view body = line.substr(kCheckDigits + 1);
  const size_t space = body.find(' ', 2);
  if (!line.starts_with(LineCheck(body)) || space == std::string_view::npos) return;
  Event& event = events.emplace_back(
      Event{static_cast<Event::Kind>(body[0]), std::string(body.substr(space + 1))});
  std::from_chars(body.data() + 2, body.data() + space, event.time_ns);
}

}  // namespace

bool Journal::Append(Event::Kind kind, const std::string& subject) const {
  const FileDescriptor file(open(
      path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0664));
  if (file.get() < 0) return false;
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size > kLargestBytes) std::ignore = ftruncate(file.get(), 0);
  const std::string body = std::string{kind, ' '} + std::to_string(NowNs()) + " " + subject;
  // It starts with its own line break, so that a torn line before it does no harm.
  const std::string line = "\n" + LineCheck(body) + body;
  const ssize_t written = write(file.get(), line.data(), line.size());
  return (size + written) / kEmptyEveryBytes > size / kEmptyEveryBytes;
}

std::vector<Event> Journal::Read(bool remove) const {
  // Moved aside first, so that what is appended meanwhile starts a new journal.
  const std::string path = remove ? path_ + ".taken" : path_;
  if (remove && rename(path_.c_str(), path.c_str()) != 0) return {};
  std::string text;
  try {
    text = ReadFile(path);
  } catch (const std::system_error&) {
    return {};
  }
  if (remove) unlink(path.c_str());
  std::vector<Event> events;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    ParseLine(std::string_view(text).substr(begin, end - begin), events);
  }
  return events;
}

}  // namespace hotjit::cache

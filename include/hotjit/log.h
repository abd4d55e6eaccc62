// The messages of builds and loads, and where they go.
#ifndef HOTJIT_LOG_H_
#define HOTJIT_LOG_H_

#include <hotjit/export.h>

#include <cstdint>
#include <string>

namespace hotjit {

enum class LogLevel : uint8_t {
  kInfo,     // hits, misses with their stage times, and the compilers' warnings
  kWarning,  // hotjit's own, such as an unusable cache
};

// Any thread may call it, with locks held, so it must not call hotjit.
using LogHandler = void (*)(LogLevel level, const std::string& message);

// Returns the previous handler. With none, which is the default, warnings go to stderr.
HOTJIT_API LogHandler SetLogHandler(LogHandler handler);

// A compiler's messages in colour, if stderr is a terminal and NO_COLOR is not set.
HOTJIT_API std::string ColorForStderr(const std::string& diagnostics);

}  // namespace hotjit

#endif  // HOTJIT_LOG_H_

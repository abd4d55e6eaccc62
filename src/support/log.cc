#include "src/support/log.h"

#include <hotjit/log.h>

#include <atomic>
#include <cstdio>

namespace hotjit {
namespace {

std::atomic<LogHandler> log_handler = nullptr;

}  // namespace

LogHandler SetLogHandler(LogHandler handler) { return log_handler.exchange(handler); }

void Warn(const std::string& message) {
  if (const LogHandler handler = log_handler) return handler(LogLevel::kWarning, message);
  std::fprintf(stderr, "hotjit: warning: %s\n", message.c_str());
}

void Inform(const std::string& message) {
  if (const LogHandler handler = log_handler) handler(LogLevel::kInfo, message);
}

bool HasLogHandler() { return log_handler != nullptr; }

}  // namespace hotjit

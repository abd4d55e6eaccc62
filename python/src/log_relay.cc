#include "python/src/log_relay.h"

#include <hotjit/log.h>
#include <unistd.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "python/src/errors.h"
#include "python/src/gil.h"

namespace hotjit::python {
namespace {

struct Message {
  LogLevel level;
  std::string text;
  pid_t process;  // so that a forked child can skip its parent's messages
  Message* next;
};

// The newest first. It has no mutex, which a forked child could inherit locked.
std::atomic<Message*> queue = nullptr;

// Guards the next two. Its holder is a running Python thread that calls nothing of Python's, so
// os.fork waits for it, even with no GIL.
std::mutex relays_mutex;
int active_relays = 0;
LogHandler displaced_handler = nullptr;

void Enqueue(LogLevel level, const std::string& text) {
  auto* message = new Message{level, text, getpid(), queue.load()};
  while (!queue.compare_exchange_weak(message->next, message)) {
  }
}

// Null if the program has not imported `logging`. Importing it would take longer than a cache hit.
nb::object FindLogger() {
  const nb::object logging = FindInDict(PyImport_GetModuleDict(), "logging");
  if (!logging || !nb::hasattr(logging, "getLogger")) return {};
  return CallPython(nb::getattr(logging, "getLogger"), ToStr("hotjit"));
}

bool LoggerHasHandlers() {
  const nb::object logger = FindLogger();
  return logger && CallPython(nb::getattr(logger, "hasHandlers")).is(Py_True);
}

}  // namespace

LogRelay::LogRelay() : is_active_(LoggerHasHandlers()) {
  if (!is_active_) return;
  const std::lock_guard lock(relays_mutex);
  if (active_relays++ == 0) displaced_handler = SetLogHandler(Enqueue);
}

LogRelay::~LogRelay() {
  if (!is_active_) return;
  if (const std::lock_guard lock(relays_mutex); --active_relays == 0)
    SetLogHandler(displaced_handler);
  try {
    Deliver();
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("the hotjit logger");
  }
}

void LogRelay::Deliver() {
  if (queue.load() == nullptr) return;
  std::vector<std::unique_ptr<Message>> messages;
  for (Message* message = queue.exchange(nullptr); message != nullptr; message = message->next) {
    messages.emplace_back(message);
  }
  const nb::object logger = FindLogger();
  for (; logger && !messages.empty(); messages.pop_back()) {
    const Message& message = *messages.back();
    if (message.process != getpid()) continue;
    CallPython(nb::getattr(logger, message.level == LogLevel::kInfo ? "info" : "warning"),
               ToPrintable(message.text));
  }
}

}  // namespace hotjit::python

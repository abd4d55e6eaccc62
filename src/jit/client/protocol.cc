#include "src/jit/client/protocol.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace hotjit {
namespace {

constexpr int kPollIntervalMs = 20;

bool SendAll(int socket, const char* data, size_t size) {
  while (size > 0) {
    const ssize_t sent = send(socket, data, size, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return false;
    data += sent;
    size -= sent;
  }
  return true;
}

bool ReceiveAll(int socket, char* data, size_t size, const std::function<void()>& while_waiting) {
  while (size > 0) {
    pollfd readable{socket, POLLIN, 0};
    if (while_waiting && poll(&readable, 1, kPollIntervalMs) <= 0) {
      while_waiting();
      continue;
    }
    const ssize_t received = recv(socket, data, size, 0);
    if (received < 0 && errno == EINTR) continue;
    if (received <= 0) return false;
    data += received;
    size -= received;
  }
  return true;
}

}  // namespace

bool SendFrame(int socket, std::string_view frame) {
  const uint64_t size = frame.size();
  return SendAll(socket, reinterpret_cast<const char*>(&size), sizeof size) &&
         SendAll(socket, frame.data(), frame.size());
}

std::optional<std::string> ReceiveFrame(int socket, const std::function<void()>& while_waiting) {
  uint64_t size = 0;
  if (!ReceiveAll(socket, reinterpret_cast<char*>(&size), sizeof size, while_waiting)) {
    return std::nullopt;
  }
  std::string frame(size, '\0');
  if (!ReceiveAll(socket, frame.data(), size, while_waiting)) return std::nullopt;
  return frame;
}

}  // namespace hotjit

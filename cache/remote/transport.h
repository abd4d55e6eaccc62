#ifndef HOTJIT_CACHE_REMOTE_TRANSPORT_H_
#define HOTJIT_CACHE_REMOTE_TRANSPORT_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cache/remote/settings.h"

namespace hotjit::cache::remote {

// Shared by a transfer and the thread that waits for it.
struct Progress {
  std::atomic<uint64_t> bytes = 0;
  std::atomic<bool> is_abandoned = false;
};

// Moves named objects, for any number of threads. A call may block for ever. A failure throws
// std::runtime_error, whose text holds no credential.
class Transport {
 public:
  virtual ~Transport() = default;

  // Nothing if there is no such object. One that is longer than `most_bytes` is cut there.
  virtual std::optional<std::string> Get(const std::string& name, uint64_t most_bytes,
                                         Progress& progress) = 0;
  virtual void Put(const std::string& name, const std::string& content, Progress& progress) = 0;
};

std::unique_ptr<Transport> MakeDirectoryTransport(const Settings& settings);
std::unique_ptr<Transport> MakeHttpTransport(const HttpSettings& settings);

}  // namespace hotjit::cache::remote

#endif  // HOTJIT_CACHE_REMOTE_TRANSPORT_H_

#ifndef HOTJIT_CACHE_REMOTE_CONNECTION_H_
#define HOTJIT_CACHE_REMOTE_CONNECTION_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cache/remote/settings.h"
#include "cache/remote/transport.h"

namespace hotjit::cache::remote {

// A transfer that failed. It has been reported and counted.
struct TransferFailed {};

// This process's use of one remote. It bounds what a bad remote can cost: each transfer has a
// deadline, only one warning is printed, and once the time lost to failures adds up to the timeout,
// the remote is no longer asked.
class Connection {
 public:
  using Clock = std::chrono::steady_clock;
  // Failures are counted separately for each. A remote may refuse uploads and still serve
  // downloads, and an upload can replace an object that downloads found damaged.
  enum class Purpose : uint8_t { kDownload, kUpload };

  // It lives as long as the process.
  static Connection& To(const Settings& settings);

  // The first call loads the libraries that the remote needs.
  bool IsWorthTrying(Purpose purpose);

  // These throw TransferFailed, and whatever `while_waiting` throws.
  std::optional<std::string> Get(const std::string& name, uint64_t most_bytes, Purpose purpose,
                                 const std::function<void()>& while_waiting);
  void Put(const std::string& name, std::string content,
           const std::function<void()>& while_waiting);

  // For a download that arrived, after being asked for at `start`, and proved bad.
  void NoteBadDownload(const std::string& problem, Clock::time_point start);

  const Settings& settings() const { return settings_; }

 private:
  using Transfer = std::function<std::optional<std::string>(Progress&)>;

  explicit Connection(Settings settings) : settings_(std::move(settings)) {}

  void Open();
  std::optional<std::string> Run(Transfer transfer, Purpose purpose,
                                 const std::function<void()>& while_waiting);
  void Warn(const std::string& problem);

  const Settings settings_;
  std::once_flag opened_;
  std::unique_ptr<Transport> transport_;  // null if a library is missing
  std::atomic<bool> has_warned_ = false;
  std::atomic<double> lost_to_downloads_ = 0;  // seconds
  std::atomic<double> lost_to_uploads_ = 0;
};

}  // namespace hotjit::cache::remote

#endif  // HOTJIT_CACHE_REMOTE_CONNECTION_H_

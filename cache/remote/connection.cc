#include "cache/remote/connection.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <sstream>
#include <thread>
#include <vector>

#include "cache/remote/crypto.h"
#include "src/support/log.h"

namespace hotjit::cache::remote {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds kPollInterval{0.02};
constexpr double kSlowestBytesPerSecond = 128 << 10;
// Each failure adds at least this share of the timeout to the time lost to failures, so that even a
// remote which refuses at once is given up in the end. It is a little over a tenth, so that ten
// failures reach the timeout despite rounding.
constexpr double kLeastShareOfTimeout = 0.1001;
// An answer that takes longer than this share of the timeout is used, but the wait is added to the
// time lost to failures.
constexpr double kPatientShareOfTimeout = 0.5;

struct Registry {
  std::mutex mutex;
  std::vector<Connection*> connections;
};

Registry*& TheRegistry() {
  static Registry* registry = [] {
    // A forked child shares its parent's sockets. It must not use them, nor run the destructors
    // that would end their TLS sessions, so it abandons the connections.
    pthread_atfork(nullptr, nullptr, [] { TheRegistry() = new Registry; });
    return new Registry;
  }();
  return registry;
}

// Made as the library loads, since a fork could come while a thread is making it.
[[maybe_unused]] const void* const kMadeEarly = TheRegistry();

// A call to a name server or a network file system cannot be interrupted. So transfers run on a
// detached thread, which the caller can stop waiting for.
template <class Work>
auto StartDetached(Work work) {
  std::packaged_task<std::invoke_result_t<Work>()> task(std::move(work));
  auto result = task.get_future();
  std::thread([task = std::move(task)]() mutable {
    // The program's signals are not for this thread, and its SIGPIPE is not for the program.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    task();
  }).detach();
  return result;
}

// Counts polls and not the clock, since a suspended job is not the remote's doing.
class Deadline {
 public:
  Deadline(double seconds, Progress& progress) : seconds_(seconds), progress_(progress) {}
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() { progress_.is_abandoned = true; }

  bool HasPassedAfterPoll() {
    waited_ += kPollInterval.count();
    if (const uint64_t bytes = progress_.bytes; bytes != bytes_) {
      bytes_ = bytes;
      last_moved_ = waited_;
    }
    return slowness() >= seconds_;
  }
  // The seconds waited that the bytes do not account for.
  double slowness() const {
    return waited_ - std::min(last_moved_, static_cast<double>(bytes_) / kSlowestBytesPerSecond);
  }

 private:
  double seconds_;
  Progress& progress_;
  double waited_ = 0;
  double last_moved_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

Connection& Connection::To(const Settings& settings) {
  Registry& registry = *TheRegistry();
  const std::lock_guard lock(registry.mutex);
  for (Connection* connection : registry.connections) {
    if (connection->settings_ == settings) return *connection;
  }
  return *registry.connections.emplace_back(new Connection(settings));
}

void Connection::Open() {
  try {
    if (!settings_.secret.empty() || !settings_.http.aws_region.empty()) RequireCrypto();
    transport_ = settings_.directory.empty() ? MakeHttpTransport(settings_.http)
                                             : MakeDirectoryTransport(settings_);
  } catch (const std::runtime_error& error) {
    Warn(std::string("cannot be used: ") + error.what());
  }
}

bool Connection::IsWorthTrying(Purpose purpose) {
  std::call_once(opened_, [&] { Open(); });
  const double lost = purpose == Purpose::kUpload ? lost_to_uploads_ : lost_to_downloads_;
  return transport_ != nullptr && lost < settings_.timeout_seconds;
}

std::optional<std::string> Connection::Run(Transfer transfer, Purpose purpose,
                                           const std::function<void()>& while_waiting) {
  const bool is_upload = purpose == Purpose::kUpload;
  const double timeout = settings_.timeout_seconds;
  if (!IsWorthTrying(purpose)) throw TransferFailed();
  const Clock::time_point start = Clock::now();
  const auto lose = [&](double seconds) {
    lost_to_uploads_ += seconds;
    if (!is_upload) lost_to_downloads_ += seconds;
  };
  const auto fail = [&](const std::string& problem) {
    lose(std::max(Seconds(Clock::now() - start).count(), timeout * kLeastShareOfTimeout));
    Warn((is_upload ? "cannot be written: " : "cannot be read: ") + problem);
    return TransferFailed();
  };

  const auto progress = std::make_shared<Progress>();
  Deadline deadline(timeout, *progress);
  std::future<std::optional<std::string>> result;
  try {
    result =
        StartDetached([transfer = std::move(transfer), progress] { return transfer(*progress); });
  } catch (const std::system_error& error) {
    throw fail(error.what());
  }
  while (result.wait_for(kPollInterval) != std::future_status::ready) {
    if (while_waiting) while_waiting();
    if (!deadline.HasPassedAfterPoll()) continue;
    std::ostringstream problem;
    problem << "it was silent or too slow for " << timeout << " s (HOTJIT_REMOTE_TIMEOUT)";
    throw fail(problem.str());
  }
  try {
    std::optional<std::string> content = result.get();
    if (deadline.slowness() > timeout * kPatientShareOfTimeout) {
      lose(deadline.slowness());
      if (!IsWorthTrying(purpose)) Warn("answers too slowly (HOTJIT_REMOTE_TIMEOUT)");
    }
    return content;
  } catch (const std::runtime_error& error) {
    throw fail(error.what());
  }
}

std::optional<std::string> Connection::Get(const std::string& name, uint64_t most_bytes,
                                           Purpose purpose,
                                           const std::function<void()>& while_waiting) {
  const auto get = [this, name, most_bytes](Progress& progress) {
    return transport_->Get(name, most_bytes, progress);
  };
  return Run(get, purpose, while_waiting);
}

void Connection::Put(const std::string& name, std::string content,
                     const std::function<void()>& while_waiting) {
  auto put = [this, name, content = std::move(content)](Progress& progress) {
    transport_->Put(name, content, progress);
    return std::nullopt;
  };
  Run(std::move(put), Purpose::kUpload, while_waiting);
}

void Connection::NoteBadDownload(const std::string& problem, Clock::time_point start) {
  lost_to_downloads_ += Seconds(Clock::now() - start).count();
  Warn("sent an object that was not used: " + problem);
}

void Connection::Warn(const std::string& problem) {
  if (has_warned_.exchange(true)) return;
  hotjit::Warn("the remote cache '" + settings_.label + "' " + problem +
               ". Loads go on without it.");
}

}  // namespace hotjit::cache::remote

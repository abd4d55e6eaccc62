#include "cache/build_lock.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <map>
#include <optional>
#include <system_error>
#include <tuple>

#include "cache/layout.h"
#include "cache/owner.h"

namespace hotjit::cache {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kBeatInterval{500};
constexpr milliseconds kSilenceLimit{5000};
// A holder writes its name straight after it has made the file, unless it is killed in between.
constexpr milliseconds kNamelessLimit{500};
constexpr milliseconds kNoticeAfter{1000};
constexpr milliseconds kLongestPause{40};
// Far more than the clocks of two hosts differ by, so a file this old is old for both.
constexpr int64_t kLongUntouchedNs = 600 * kNsPerSecond;
constexpr int kGenerations = 1000;

thread_local BuildLock* held_by_this_thread = nullptr;

// A dead holder's lock file is never deleted by a waiter, since two waiters could then delete each
// other's new locks. They compete to create the file with the next number, its generation.
std::string PathOf(const std::string& stem, int generation) {
  return stem + "." + std::to_string(generation);
}

struct Sighting {
  std::string text;  // the owner's tag, a description and the count of beats, a line each
  bool is_abandoned = false;
};

// It opens the file anew, which makes NFS ask the server.
std::optional<Sighting> Look(const std::string& path) {
  const std::optional<InputFile> file = InputFile::Open(path);
  if (!file) return errno == ENOENT ? std::nullopt : std::optional(Sighting());
  Sighting sighting;
  try {
    sighting.text = file->Read(0, 512);
  } catch (const std::system_error&) {
    return sighting;
  }
  const OwnerState owner = StateOfOwner(sighting.text);
  const bool is_in_sight = owner == OwnerState::kRunning || owner == OwnerState::kStopped;
  sighting.is_abandoned = owner == OwnerState::kGone ||
                          (!is_in_sight && file->stamp().modified_ns < NowNs() - kLongUntouchedNs);
  return sighting;
}

// A holder raises a counter in its lock file, its heartbeat. This tells whether the counter still
// moves, and uses only this machine's clock, since the holder's may differ.
class Pulse {
 public:
  bool IsAlive(const std::string& text) {
    if (text != text_) since_ = Clock::now();
    text_ = text;
    return Clock::now() - since_ < (text.empty() ? kNamelessLimit : kSilenceLimit);
  }

 private:
  std::string text_;
  Clock::time_point since_ = Clock::now();
};

void SayWhoIsAwaited(const std::string& text, const std::string& label, const std::string& path) {
  const size_t begin = text.find('\n') + 1;
  std::string holder = begin == 0 ? "" : text.substr(begin, text.find('\n', begin) - begin);
  std::erase_if(holder, [](char letter) { return letter < ' ' || letter > '~'; });
  std::fprintf(stderr, "hotjit: waiting for %s, which is building %s (%s)\n",
               holder.empty() ? "another process" : holder.c_str(), label.c_str(), path.c_str());
}

std::string DescribeThisProcess() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return OwnerTag() + "\nprocess " + std::to_string(getpid()) + " on " + host.data() + "\n";
}

}  // namespace

BuildLock::Attempt BuildLock::TakeOrAwait(const std::string& directory, const std::string& key,
                                          const std::string& label,
                                          const std::function<void()>& while_waiting) {
  const std::string stem = directory + "/" + key;
  const Clock::time_point start = Clock::now();
  bool has_spoken = false;
  const std::string this_process = DescribeThisProcess();
  for (int generation = 0; generation < kGenerations; ++generation) {
    const std::string path = PathOf(stem, generation);
    FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    if (file.get() >= 0) {
      return {std::unique_ptr<BuildLock>(
          new BuildLock(stem, generation, std::move(file), this_process))};
    }
    if (errno != EEXIST) break;
    Pulse pulse;
    for (milliseconds pause{1};; pause = std::min(pause + milliseconds(1), kLongestPause)) {
      const std::optional<Sighting> holder = Look(path);
      if (!holder) return {nullptr, true};
      if (holder->is_abandoned || StateOfOwner(holder->text) == OwnerState::kStopped ||
          !pulse.IsAlive(holder->text)) {
        break;
      }
      if (!has_spoken && Clock::now() - start > kNoticeAfter) {
        SayWhoIsAwaited(holder->text, label, path);
        has_spoken = true;
      }
      std::this_thread::sleep_for(pause);
      if (while_waiting) while_waiting();
    }
  }
  return {};
}

void BuildLock::RemoveAbandoned(const std::string& directory) {
  for (const std::string& name : ListDirectory(directory)) {
    const std::string key = name.substr(0, name.find('.'));
    if (!IsHash(key) || key == name) continue;
    const std::string path = directory + "/" + name;
    // The file of a dead generation must stay while a later one is live, since waiters find the
    // later one by counting up from it.
    const auto generation =
        static_cast<int>(std::strtol(&name[key.size() + 1], nullptr, 10) % kGenerations);
    if (StampOf(PathOf(directory + "/" + key, generation + 1))) continue;
    if (Look(path).value_or(Sighting()).is_abandoned) unlink(path.c_str());
  }
}

BuildLock::BuildLock(std::string stem, int generation, FileDescriptor file, std::string holder)
    : stem_(std::move(stem)),
      generation_(generation),
      file_(std::move(file)),
      process_(getpid()),
      holder_(std::move(holder)) {
  Beat(0);
  held_by_this_thread = this;
  // The program's signals are not for this thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    heart_ = std::thread([this, released = released_.get_future()] {
      for (uint64_t count = 1; released.wait_for(kBeatInterval) == std::future_status::timeout;) {
        Beat(count++);
      }
    });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): waiters will pass us over
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

BuildLock::~BuildLock() { Release(); }

void BuildLock::ReleaseThatOfThisThread() {
  // A forked child has only a copy of this object. The lock and its thread stay with the parent.
  if (held_by_this_thread != nullptr && held_by_this_thread->process_ == getpid()) {
    held_by_this_thread->Release();
  }
}

void BuildLock::Release() {
  if (!std::exchange(is_held_, false)) return;
  held_by_this_thread = nullptr;
  released_.set_value();
  if (heart_.joinable()) heart_.join();
  // NFS keeps a file that is removed while open, under another name.
  file_ = KeptDescriptor();
  for (int generation = 0; generation <= generation_; ++generation) {
    unlink(PathOf(stem_, generation).c_str());
  }
}

void BuildLock::Beat(uint64_t count) const {
  const std::string text = holder_ + std::to_string(count) + "\n";
  std::ignore = pwrite(file_.get(), text.data(), text.size(), 0);
  // NFS sends what was written when a descriptor is closed.
  const FileDescriptor flush(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0));
}

}  // namespace hotjit::cache

#include "cache/private_store.h"

#include <pthread.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>
#include <stdexcept>

#include "cache/owner.h"
#include "src/support/environment.h"
#include "src/support/log.h"

namespace hotjit::cache {
namespace {

constexpr const char* kPrefix = "hotjit-";
constexpr uint64_t kLeastRoomInFolder = 64 << 20;

struct ProcessState {
  std::mutex mutex;
  std::string directory;
  std::set<std::string> warned;
  std::set<std::string> given_up;
};

ProcessState& State() {
  static ProcessState* const kState = [] {
    // The parent's folder ends with the parent, so a child makes its own.
    const auto start_anew = [] {
      State().directory.clear();
      State().mutex.unlock();
    };
    pthread_atfork([] { State().mutex.lock(); }, [] { State().mutex.unlock(); }, start_anew);
    std::atexit([] {
      const std::lock_guard lock(State().mutex);
      std::error_code ignored;
      if (!State().directory.empty()) std::filesystem::remove_all(State().directory, ignored);
    });
    return new ProcessState;
  }();
  return *kState;
}

// Made as the library loads, since a fork could come while a thread is making it.
[[maybe_unused]] const void* const kStateMadeEarly = &State();

std::string MakeDirectory(const std::string& problem) {
  for (const std::string& parent :
       {EnvironmentVariable("TMPDIR"), std::string("/tmp"), std::string("/var/tmp"),
        EnvironmentVariable("XDG_RUNTIME_DIR"), std::string("/dev/shm")}) {
    struct statvfs mount{};
    if (!parent.starts_with('/') || statvfs(parent.c_str(), &mount) != 0 ||
        (mount.f_flag & ST_NOEXEC) != 0 ||
        (mount.f_blocks != 0 && mount.f_bavail * mount.f_frsize < kLeastRoomInFolder)) {
      continue;
    }
    RemoveAbandonedDirectories(parent, kPrefix);
    std::string path = parent + "/" + kPrefix + OwnerTag() + "-XXXXXX";
    if (mkdtemp(path.data()) != nullptr) return path;
  }
  throw std::runtime_error(problem +
                           ", and no temporary folder has room and can hold code. Set "
                           "HOTJIT_CACHE_DIR to a folder that does");
}

}  // namespace

Store PrivateStore(const std::string& problem) {
  const std::lock_guard lock(State().mutex);
  // Once a cleaner has removed the folder, any user could take its name.
  if (State().directory.empty() || !IsOwnDirectory(State().directory)) {
    State().directory = MakeDirectory(problem);
  }
  return Store(State().directory);
}

Store PrivateStoreInsteadOf(const std::string& directory, const std::string& problem) {
  Store store = PrivateStore(problem);
  const std::lock_guard lock(State().mutex);
  if (State().warned.insert(directory).second) {
    Warn(problem + ". New builds go to '" + store.directory() +
         "' and end with this process. To keep them, mend that or set HOTJIT_CACHE_DIR.");
  }
  return store;
}

std::optional<Store> PrivateStoreIfMade() {
  const std::lock_guard lock(State().mutex);
  if (State().directory.empty() || !IsOwnDirectory(State().directory)) return std::nullopt;
  return Store(State().directory);
}

void GiveUpWriting(const std::string& directory) {
  const std::lock_guard lock(State().mutex);
  State().given_up.insert(directory);
}

bool HasGivenUpWriting(const std::string& directory) {
  const std::lock_guard lock(State().mutex);
  return State().given_up.contains(directory);
}

}  // namespace hotjit::cache

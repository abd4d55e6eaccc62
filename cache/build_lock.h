#ifndef HOTJIT_CACHE_BUILD_LOCK_H_
#define HOTJIT_CACHE_BUILD_LOCK_H_

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <thread>

#include "cache/kept_descriptor.h"

namespace hotjit::cache {

// Tells other processes that a key is being built, so that they wait and do not build it too. It
// only saves work: two builds of one key are safe.
//
// It is a file created with O_EXCL and not a kernel lock, which a network file system may refuse
// or ignore, and which a stopped process or a forked child would hold for ever.
class BuildLock {
 public:
  struct Attempt {
    std::unique_ptr<BuildLock> lock;  // null too if the folder cannot be written
    bool has_waited = false;          // for a holder that has now let go
  };

  // Takes the lock, or waits until its holder lets go. A holder that is stopped, gone or silent is
  // passed over. `while_waiting` may throw.
  static Attempt TakeOrAwait(const std::string& directory, const std::string& key,
                             const std::string& label, const std::function<void()>& while_waiting);
  static void RemoveAbandoned(const std::string& directory);
  // Lets go early of the lock that this thread took last, if it still holds it.
  static void ReleaseThatOfThisThread();

  BuildLock(const BuildLock&) = delete;
  BuildLock& operator=(const BuildLock&) = delete;
  ~BuildLock();

 private:
  BuildLock(std::string stem, int generation, FileDescriptor file, std::string holder);
  void Beat(uint64_t count) const;
  void Release();

  std::string stem_;
  int generation_;
  KeptDescriptor file_;
  pid_t process_;
  std::string holder_;
  std::promise<void> released_;
  std::thread heart_;
  bool is_held_ = true;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_BUILD_LOCK_H_

#ifndef HOTJIT_SUPPORT_PROCESS_MUTEX_H_
#define HOTJIT_SUPPORT_PROCESS_MUTEX_H_

#include <pthread.h>

#include <mutex>

namespace hotjit {

// Guards the process-wide registries. It is held briefly, never around other people's code, and
// across fork, so that a child never inherits it locked.
inline std::mutex& ProcessMutex() {
  static std::mutex* const kMutex = [] {
    const auto unlock = [] { ProcessMutex().unlock(); };
    pthread_atfork([] { ProcessMutex().lock(); }, unlock, unlock);
    return new std::mutex;
  }();
  return *kMutex;
}

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_PROCESS_MUTEX_H_

// Keeps libhotjit loadable under the libstdc++ of GCC 11, which many conda environments have.
#include <pthread.h>

#include <condition_variable>

// GCC 12 gave this function a new symbol version. This copy is not exported.
#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE >= 12
void std::condition_variable::wait(std::unique_lock<std::mutex>& lock) {
  pthread_cond_wait(native_handle(), lock.mutex()->native_handle());
}
#endif

// Preloaded, this makes every kernel lock fail with LOCK_ERRNO, or do nothing if that is 0.
#include <dlfcn.h>
#include <fcntl.h>

#include <cerrno>
#include <cstdarg>
#include <initializer_list>

namespace {

int Pretend() {
  errno = LOCK_ERRNO;
  return LOCK_ERRNO == 0 ? 0 : -1;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the C library's names
extern "C" int fcntl(int fd, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  for (const int locking : {F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW}) {
    if (command == locking) return Pretend();
  }
  return reinterpret_cast<int (*)(int, int, ...)>(dlsym(RTLD_NEXT, "fcntl"))(fd, command, argument);
}

extern "C" int fcntl64(int fd, int command, ...) __attribute__((alias("fcntl")));
extern "C" int flock(int /*fd*/, int /*operation*/) noexcept { return Pretend(); }
// NOLINTEND(readability-identifier-naming)

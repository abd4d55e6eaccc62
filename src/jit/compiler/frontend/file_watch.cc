// LLVM is linked statically, so the linker's --wrap leads its calls of the C library through here.
#include "src/jit/compiler/frontend/file_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <filesystem>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

thread_local FileWatch::Files* watched = nullptr;
thread_local const FileWatch::Substitute* substitution = nullptr;  // valid while `watched` is set

// LLVM asks these how many cores there are, and for the names of temporary files.
bool DescribesTheMachine(const char* path) {
  return StartsWithAny(path, {"/proc/cpuinfo", "/sys/", "/dev/urandom"});
}

void NoteAccess(const char* path, bool is_there, bool is_opened) {
  const int error = errno;
  if (watched != nullptr && *path != '\0' && !DescribesTheMachine(path)) {
    if (is_opened) watched->opened.insert(path);
    if (!is_there) watched->missing.insert(path);
  }
  errno = error;
}

int Open(const char* path, int flags, va_list rest) {
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const int fd = openat(AT_FDCWD, path, flags, has_mode ? va_arg(rest, mode_t) : 0);
  if ((flags & O_ACCMODE) != O_RDONLY) return fd;
  NoteAccess(path, fd >= 0, fd >= 0);
  return fd >= 0 && watched != nullptr && *substitution ? (*substitution)(fd) : fd;
}

}  // namespace

FileWatch::FileWatch(Substitute substitute) : substitute_(std::move(substitute)) {
  watched = &files_;
  substitution = &substitute_;
}

FileWatch::~FileWatch() { watched = nullptr; }

FileWatch::Files FileWatch::Finish() {
  watched = nullptr;
  return std::move(files_);
}

void FileWatch::FinishInto(cache::InputRecorder& recorder) {
  const Files files = Finish();
  for (const std::string& path : files.missing) recorder.NoteAbsent(path);
  for (const std::string& path : files.opened) {
    std::error_code unknown;
    if (std::filesystem::is_directory(path, unknown)) {
      recorder.NoteFolder(path);
    } else {
      recorder.NoteReadByTool(path, files.since_ns);
    }
  }
}

}  // namespace hotjit::compiler

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

int __real_access(const char* path, int mode);

int __wrap_access(const char* path, int mode) {
  const int result = __real_access(path, mode);
  hotjit::compiler::NoteAccess(path, result == 0 || (errno != ENOENT && errno != ENOTDIR), false);
  return result;
}

int __wrap_open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int fd = hotjit::compiler::Open(path, flags, rest);
  va_end(rest);
  return fd;
}

[[gnu::alias("__wrap_open")]] int __wrap_open64(const char* path, int flags, ...);

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

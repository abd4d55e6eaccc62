#ifndef HOTJIT_CACHE_KEPT_DESCRIPTOR_H_
#define HOTJIT_CACHE_KEPT_DESCRIPTOR_H_

#include <sys/stat.h>

#include <optional>
#include <utility>

#include "cache/files.h"

namespace hotjit::cache {

// Which open file a descriptor's number stood for when this was made.
class DescriptorIdentity {
 public:
  explicit DescriptorIdentity(int fd = -1) : fd_(fd), file_(FileOf(fd)) {}

  bool still_holds() const { return file_ && FileOf(fd_) == file_; }

 private:
  static std::optional<std::pair<dev_t, ino_t>> FileOf(int fd) {
    struct stat status{};
    if (fd < 0 || fstat(fd, &status) != 0) return std::nullopt;
    return std::pair(status.st_dev, status.st_ino);
  }

  int fd_;
  std::optional<std::pair<dev_t, ino_t>> file_;
};

// A descriptor that stays open while the program runs its own code. A program may close all that
// it has, as daemons do, and get the same numbers again for other files, which are not ours to
// touch.
class KeptDescriptor {
 public:
  explicit KeptDescriptor(FileDescriptor fd = FileDescriptor())
      : fd_(std::move(fd)), identity_(fd_.get()) {}
  KeptDescriptor(KeptDescriptor&& other) noexcept = default;
  KeptDescriptor& operator=(KeptDescriptor other) noexcept {
    std::swap(fd_, other.fd_);
    std::swap(identity_, other.identity_);
    return *this;
  }
  ~KeptDescriptor() {
    if (get() < 0) fd_.Release();
  }

  // -1 once the program has closed it.
  int get() const { return identity_.still_holds() ? fd_.get() : -1; }

 private:
  FileDescriptor fd_;
  DescriptorIdentity identity_;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_KEPT_DESCRIPTOR_H_

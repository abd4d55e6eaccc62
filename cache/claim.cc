#include "cache/claim.h"

#include <hotjit/compile_error.h>
#include <sys/statvfs.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "cache/private_store.h"
#include "cache/settings.h"

namespace hotjit::cache {
namespace {

// With less room than this left, a failed build is put down to the disk.
constexpr uint64_t kLeastFreeBytes = 1 << 20;
constexpr size_t kProbeBytes = 4096;

// A build failed because of its workspace, and may succeed in another.
class DiskFault : public std::runtime_error {
 public:
  DiskFault(const std::string& problem, bool will_last)
      : std::runtime_error(problem), will_last_(will_last) {}
  // Whether the next build would meet it too.
  bool will_last() const { return will_last_; }

 private:
  bool will_last_;
};

bool IsLastingFault(int code) {
  return code == ENOSPC || code == EDQUOT || code == EROFS || code == EACCES;
}

ScratchDirectory MakeScratchIn(const Store& store) {
  try {
    store.PrepareForWriting();
    return ScratchDirectory(store.scratch_parent());
  } catch (const std::system_error& error) {
    throw DiskFault(error.what(), false);
  }
}

// Returns the errno, or 0 if the folder takes a new file.
int TryToWriteIn(const std::string& directory) {
  try {
    WriteFile(directory + "/probe", std::string(kProbeBytes, '.'));
    return 0;
  } catch (const std::system_error& error) {
    return error.code().value();
  }
}

bool IsNearlyFull(const std::string& directory) {
  struct statvfs disk{};
  return statvfs(directory.c_str(), &disk) == 0 && disk.f_blocks != 0 &&
         disk.f_bavail * disk.f_frsize < kLeastFreeBytes;
}

}  // namespace

Workspace::Workspace(const Store& store) : store_(store), scratch_(MakeScratchIn(store)) {}

void Workspace::ThrowIfAtFault(int write_errno) const {
  const std::string cache = "'" + store_.directory() + "'";
  if (!StampOf(scratch_.path())) throw DiskFault(cache + " was deleted during a build", false);
  const int code = IsLastingFault(write_errno) ? write_errno : TryToWriteIn(scratch_.path());
  if (IsLastingFault(code)) {
    throw DiskFault("cannot write to " + cache + ": " + std::generic_category().message(code),
                    true);
  }
  if (IsNearlyFull(scratch_.path()))
    throw DiskFault("the disk that holds " + cache + " is full", true);
}

Claim::Claim(Store store, std::string configured_directory, std::unique_ptr<BuildLock> lock)
    : store_(std::move(store)),
      configured_directory_(std::move(configured_directory)),
      lock_(std::move(lock)),
      size_limit_(SizeLimit()) {}

void Claim::Build(const std::function<void(const Workspace&)>& attempt) {
  while (true) {
    try {
      attempt(Workspace(store_));
      return;
    } catch (const CompileError&) {
      store_.TryToTrim(size_limit_, {});  // the build may have added a precompiled header
      throw;
    } catch (const DiskFault& fault) {
      if (fault.will_last()) GiveUpWriting(store_.directory());
      MoveToPrivateStore(fault.what());
    }
  }
}

std::string Claim::Publish(const Entry& entry) {
  while (true) {
    try {
      std::string path = store_.Publish(entry);
      store_.TryToTrim(size_limit_, {path});
      lock_.reset();
      return path;
    } catch (const WriteError& error) {
      MoveToPrivateStore(error.what());
    }
  }
}

void Claim::MoveToPrivateStore(const std::string& problem) {
  if (std::exchange(has_moved_, true)) throw CompileError(problem);
  store_ = PrivateStoreInsteadOf(configured_directory_, problem);
}

}  // namespace hotjit::cache

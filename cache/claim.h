// What a build needs from the cache: a lock, a place to work, and another if the disk fails.
#ifndef HOTJIT_CACHE_CLAIM_H_
#define HOTJIT_CACHE_CLAIM_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "cache/build_lock.h"
#include "cache/files.h"
#include "cache/store.h"

namespace hotjit::cache {

// The folders of one attempt at a build.
class Workspace {
 public:
  // The cache that precompiled headers are taken from and added to.
  const std::string& cache_directory() const { return store_.directory(); }
  // It is removed when the attempt ends.
  const std::string& scratch_directory() const { return scratch_.path(); }

  // To be called when the build has failed. If these folders are the cause, it throws an exception
  // that makes Claim::Build try elsewhere. A tool may simply crash on a full disk, so this probes
  // the disk. `write_errno` is the code of a WriteError that the build met, or 0.
  void ThrowIfAtFault(int write_errno = 0) const;

 private:
  friend class Claim;
  explicit Workspace(const Store& store);

  const Store& store_;
  ScratchDirectory scratch_;
};

// The right to build one key. Other processes that miss wait until it is published or dropped.
//
// After one disk fault, the work moves to the private store. A second one throws CompileError.
class Claim {
 public:
  // `configured_directory` is the cache that the user chose, which `store` may be standing in for.
  Claim(Store store, std::string configured_directory, std::unique_ptr<BuildLock> lock);

  // Runs `attempt`, and runs it again if it failed because of its workspace.
  void Build(const std::function<void(const Workspace&)>& attempt);
  // Stores the entry, evicts others to make room, and releases the lock. Returns the entry's path.
  std::string Publish(const Entry& entry);

  const Store& store() const { return store_; }

 private:
  void MoveToPrivateStore(const std::string& problem);

  Store store_;
  std::string configured_directory_;
  std::unique_ptr<BuildLock> lock_;
  uint64_t size_limit_;
  bool has_moved_ = false;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_CLAIM_H_

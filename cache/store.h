#ifndef HOTJIT_CACHE_STORE_H_
#define HOTJIT_CACHE_STORE_H_

#include <optional>
#include <string>
#include <vector>

#include "cache/entry.h"
#include "cache/inputs.h"

namespace hotjit::cache {

struct StoredEntry {
  std::string path;
  Entry entry;
};

struct Lookup {
  std::optional<StoredEntry> hit;
  std::string miss_reason;
};

// The cache folder. Entries are immutable and appear by rename, so readers need no lock.
class Store {
 public:
  // Touches nothing on disk.
  explicit Store(const std::string& directory);

  // HOTJIT_CACHE_DIR, else the user's cache folder, as an absolute path.
  static std::string DefaultDirectory();

  // Finds an entry for `key` whose inputs still hold. It deletes damaged ones on the way.
  Lookup Find(const std::string& key, const Environment& environment) const;
  // Returns the entry's path.
  std::string Publish(const Entry& entry) const;

  // Counts a hit. The index learns of it later, since a hit must not wait for SQLite.
  void NoteHit(const std::string& path) const;

  // For files in progress. It is on the same file system as the entries.
  std::string scratch_parent() const { return root_ + "/tmp"; }

 private:
  std::string DirectoryOf(const std::string& key) const;

  std::string root_;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_STORE_H_

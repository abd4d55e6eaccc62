#ifndef HOTJIT_CACHE_STORE_H_
#define HOTJIT_CACHE_STORE_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>

#include "cache/build_lock.h"
#include "cache/entry.h"
#include "cache/inputs.h"
#include "cache/mapped_entry.h"

namespace hotjit::cache {

// The cause and the reason of a miss for a key that has no entry.
inline constexpr const char* kNotCached = "not in the cache";

// A store could not take an entry.
class WriteError : public std::system_error {
 public:
  explicit WriteError(const std::system_error& cause) : std::system_error(cause) {}
};

struct StoredEntry {
  std::string path;
  Entry entry;
  std::shared_ptr<const MappedEntry> mapped = nullptr;  // in place of `entry`, for a prelude
};

struct Lookup {
  std::optional<StoredEntry> hit;
  Miss miss;
  std::unique_ptr<BuildLock> lock;  // to be kept until the entry is published
};

struct LookupOptions {
  // Which inputs of an imported entry must be unchanged. For any other entry, all must be.
  Scope imported_scope = Scope::kEverything;
  // The paths of entries that were found before and proved useless, each with the reason.
  std::map<std::string, Miss> rejected;
  // Chooses among a key's preludes. If it is empty, any will do.
  std::function<bool(const MappedEntry&)> suits = {};
  // For FindOrLock: what to call the build, and a function whose exception ends the wait.
  std::string label = "a prelude";
  std::function<void()> while_waiting;
};

// The cache folder. Entries are immutable and appear by rename, so readers need no lock.
class Store {
 public:
  // Touches nothing on disk.
  explicit Store(std::string directory);

  // Why code must not, or cannot, be loaded from the folders of `key`. Nothing if it can.
  std::optional<std::string> FindFault(const std::string& key) const;
  // Throws std::system_error unless the folder is there, or can be made, and takes new files.
  void PrepareForWriting() const;

  // Finds an entry for `key` whose inputs still hold. It deletes damaged ones on the way.
  Lookup Find(const std::string& key, const Environment& environment,
              const LookupOptions& options = {}) const;
  // Likewise, but waits for whoever is building `key`. After a miss, others wait for the caller.
  Lookup FindOrLock(const std::string& key, const Environment& environment,
                    const LookupOptions& options = {}) const;

  // These return the entry's path, or throw WriteError. Import takes the bytes of a whole, verified
  // module, and marks it as imported: it can then hit even though the compiler that built it is
  // absent.
  std::string Publish(const Entry& entry) const;
  std::string Import(std::string_view bytes, const Manifest& manifest) const;
  // Like Import, without that mark: the entry hits only as one that was built here would.
  std::string Adopt(std::string_view bytes, const Manifest& manifest) const;
  // The result stays usable even if the entry is evicted at once. Throws WriteError.
  std::shared_ptr<const MappedEntry> PublishPrelude(Entry entry) const;
  // Returns whether the entry is now gone.
  bool Remove(const std::string& path) const;

  // The index learns of these later, since a hit must not wait for SQLite.
  void NoteHit(const std::string& path) const;
  void NoteMiss(const Miss& miss) const;

  // Removes what dead processes left, and the least recently used entries over the limit.
  void Trim(uint64_t size_limit, const std::set<std::string>& spared_paths) const;
  // Warns where Trim would throw: housekeeping must not cost the caller a finished build, or hide
  // the reason for a failed one.
  void TryToTrim(uint64_t size_limit, const std::set<std::string>& spared_paths) const;
  void RemoveAbandonedFiles() const;

  // Writes a file in a folder of sources_parent(), or does nothing if it cannot.
  void KeepSource(const std::string& path, std::string_view text) const;
  void RemoveSourcesUnusedSince(int64_t time_ns) const;

  const std::string& directory() const { return directory_; }
  // The part of the folder that this format version uses.
  const std::string& root() const { return root_; }
  // For source strings that a debugger is to show.
  std::string sources_parent() const { return root_ + "/sources"; }
  // For files in progress. It is on the same file system as the entries.
  std::string scratch_parent() const { return root_ + "/tmp"; }

 private:
  std::string locks() const { return root_ + "/locks"; }
  std::string PlaceOf(const std::string& path) const { return path.substr(root_.size() + 1); }
  Lookup Examine(const std::string& path, const Environment& environment, Scope scope) const;
  Lookup Try(const std::string& path, const Environment& environment,
             const LookupOptions& options) const;
  // `opened`, if it is given, gets the file before any other process can see it.
  std::string Write(std::initializer_list<std::string_view> pieces, const std::string& key,
                    std::string_view suffix, std::optional<InputFile>* opened = nullptr) const;

  std::string directory_;
  std::string root_;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_STORE_H_

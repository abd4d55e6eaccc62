// Looks after the cache on disk. All of it is safe while other processes load and build.
#ifndef HOTJIT_CACHE_H_
#define HOTJIT_CACHE_H_

#include <hotjit/export.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace hotjit {

struct CacheEntry {
  std::string key;
  std::string path;
  // "module", "prelude", "unit", "device code", "choice", "copy" (of a module file's library, or of
  // one whose libraries have moved), or "unknown" if this version cannot read it.
  std::string kind;
  std::string name;    // for a module that was given none, its first file or else its first export
  std::string origin;  // "built" or "imported"
  uint64_t size = 0;
  double build_seconds = 0;
  int64_t created_ns = 0;  // since 1970
  int64_t last_used_ns = 0;
  int64_t hits = 0;
};

// What an entry was built from. A path may start with a name such as "$GPU", for the toolkit.
struct CacheEntryInputs {
  std::map<std::string, std::string> tools;
  std::vector<std::string> user_files;
  std::vector<std::string> toolchain_files;
  std::vector<std::string> absent_files;  // looked for and not found
  // The rest is for a module. One that the first release built has only its targets.
  std::vector<std::string> sources;
  std::vector<std::string> targets;
  // As the compilers got them, under headings such as "C++ flags" and "link flags".
  std::map<std::string, std::vector<std::string>> flags;
  std::vector<std::string> functions;  // empty if all are exported
  std::vector<std::string> settings;
};

// Hits and misses are counted since the last Clear, for modules and not for precompiled headers.
struct CacheStats {
  uint64_t modules = 0;
  uint64_t preludes = 0;
  uint64_t size = 0;
  uint64_t size_limit = 0;
  int64_t hits = 0;
  int64_t evictions = 0;
  std::map<std::string, int64_t> misses_by_reason;
  double seconds_saved = 0;
};

// The entries that an operation dealt with.
struct CacheReport {
  uint64_t entries = 0;
  uint64_t size = 0;
  std::vector<std::string> problems;  // one for each entry that it could not deal with
};

// Failures throw std::system_error, std::invalid_argument or std::runtime_error, with the cause.
class HOTJIT_API Cache {
 public:
  // The cache that JitModule uses.
  Cache();
  explicit Cache(const std::string& directory);

  const std::string& directory() const { return directory_; }
  // Says why it is not safe to load code from this cache. Empty if it is safe.
  std::string FindFault() const;

  // The most recently used comes first.
  std::vector<CacheEntry> List() const;
  CacheStats Stats() const;
  static CacheEntryInputs InputsOf(const CacheEntry& entry);

  // Checks every byte. It counts the intact entries, and removes and reports the damaged ones.
  CacheReport Verify() const;
  // Removes abandoned temporary files, and the least recently used entries until the rest fit in
  // a size such as "500M". The default is HOTJIT_CACHE_SIZE.
  CacheReport Prune(const std::string& size = "") const;
  // Removes the entries with these keys, or nothing if one of the keys has no entry.
  CacheReport Remove(const std::vector<std::string>& keys) const;
  // Removes every entry, and nothing that hotjit did not make.
  CacheReport Clear() const;

  // Writes the modules with these keys, or all modules, to a bundle. It skips damaged ones.
  CacheReport Export(const std::string& file, const std::vector<std::string>& keys = {}) const;
  // Imports nothing unless the whole bundle is intact.
  CacheReport Import(const std::string& file) const;

 private:
  std::string directory_;
};

}  // namespace hotjit

#endif  // HOTJIT_CACHE_H_

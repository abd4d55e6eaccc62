#ifndef HOTJIT_CACHE_INDEX_H_
#define HOTJIT_CACHE_INDEX_H_

#include <cstdint>
#include <string>
#include <utility>

#include "cache/entry.h"

namespace hotjit::cache {

// The SQLite table of entries and their use. Lookups never read it, and nothing here throws for a
// locked, damaged or read-only index. A missing or damaged one is rebuilt from the entries.
class Index {
 public:
  explicit Index(std::string root) : root_(std::move(root)) {}

  void Add(const std::string& path, const Manifest& manifest, uint64_t size) const;
  // Kept in memory until the next Add or the end of the process.
  void NoteHit(const std::string& path) const;
  // Writes the hits that are kept in memory, for every cache.
  static void Flush();

 private:
  std::string root_;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_INDEX_H_

#ifndef HOTJIT_CACHE_INDEX_H_
#define HOTJIT_CACHE_INDEX_H_

#include <hotjit/cache.h>

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "cache/journal.h"

namespace hotjit::cache {

class Database;

// The SQLite table of entries and their use, during one transaction. A hit never reads it.
class Index {
 public:
  // Runs `work` on an index that has caught up with the journal. A missing or damaged index is
  // rebuilt from the entries, and a copy in memory stands in for one that is locked or read-only.
  // So `work` may be started more than once.
  static void Use(const std::string& root, const std::function<void(Index&)>& work);
  // Runs `work`, which must only read, on the index as it is. Does nothing if that is not possible.
  static void Glance(const std::string& root, const std::function<void(Index&)>& work);
  // Empties the journal into the index, unless that would mean waiting or rebuilding.
  static void CatchUpIfIdle(const std::string& root);

  // Makes the rows match the files. It takes time in proportion to their number.
  void Reconcile();
  // Removes the least recently used entries, but none at a place in `spared`, until all fit.
  CacheReport Evict(uint64_t size_limit, const std::set<std::string>& spared = {});
  void ForgetUse();

  std::vector<CacheEntry> List();
  CacheStats Stats();

  struct Relative {
    std::string path;
    std::string name;
  };
  // The newest entries whose manifests list `trait`.
  std::vector<Relative> ListWithTrait(const std::string& trait, int64_t most);

 private:
  Index(std::string root, Database& database) : root_(std::move(root)), database_(database) {}

  bool HasTable(const std::string& name);
  void Apply(const std::vector<Event>& events);
  void Refresh(const std::string& place);
  void Count(const std::string& counter, int64_t amount);
  int64_t Counter(const std::string& counter);

  std::string root_;
  Database& database_;
  int64_t added_bytes_ = 0;
  bool is_reconciled_ = false;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_INDEX_H_

#include "cache/index.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>

#include "cache/database.h"
#include "cache/entry.h"
#include "cache/layout.h"

namespace hotjit::cache {
namespace {

constexpr int kBusyTimeoutMs = 200;
constexpr int kGlanceTimeoutMs = 20;
// How often a build compares the index with the files. That finds the entry of a process that was
// killed between publishing it and writing to the journal.
constexpr int64_t kReconcileEveryNs = 24 * 3600 * kNsPerSecond;
constexpr std::string_view kMissPrefix = "miss: ";

// The triggers keep the total, so that a build need not add up every row.
constexpr const char* kSchema = R"(
  CREATE TABLE entries (
    path TEXT PRIMARY KEY,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    build_seconds REAL NOT NULL,
    created_ns INTEGER NOT NULL,
    last_used_ns INTEGER NOT NULL,
    hits INTEGER NOT NULL DEFAULT 0,
    origin TEXT NOT NULL DEFAULT 'built'
  ) WITHOUT ROWID;
  CREATE INDEX entries_by_use ON entries (last_used_ns);
  CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
    UPDATE counters SET value = value + new.size WHERE name = 'size';
  END;
  CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    UPDATE counters SET value = value - old.size WHERE name = 'size';
  END)";

// Apart from the rest, since the first release's index lacks it.
constexpr const char* kSchemaOfTraits = R"(
  CREATE TABLE traits (
    trait TEXT NOT NULL,
    created_ns INTEGER NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (trait, created_ns, path)
  ) WITHOUT ROWID;
  CREATE INDEX traits_by_entry ON traits (path);
  CREATE TRIGGER traits_removed AFTER DELETE ON entries BEGIN
    DELETE FROM traits WHERE path = old.path;
  END)";

// Held across fork, so that a child never inherits an open connection.
std::mutex& DatabaseMutex() {
  static std::mutex* const kMutex = [] {
    const auto unlock = [] { DatabaseMutex().unlock(); };
    pthread_atfork([] { DatabaseMutex().lock(); }, unlock, unlock);
    return new std::mutex;
  }();
  return *kMutex;
}

// Made as the library loads, since a fork could come while a thread is making it.
[[maybe_unused]] const void* const kMadeEarly = &DatabaseMutex();

// SQLite takes a file system that refuses locks for an index that is always busy. Without locks a
// race can damage the index, which is then rebuilt.
const char* VfsFor(const std::string& root) {
  const FileDescriptor folder(open(root.c_str(), O_RDONLY | O_CLOEXEC));
  const FileDescriptor probe(
      openat(folder.get(), "index.probe", O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644));
  struct flock shared{};
  shared.l_type = F_RDLCK;
  return probe.get() < 0 || fcntl(probe.get(), F_SETLK, &shared) == 0 ? nullptr : "unix-none";
}

// The index can be rebuilt, so it is not worth an fsync. WAL would need a single host.
constexpr const char* kBegin =
    "PRAGMA synchronous = OFF; PRAGMA journal_mode = TRUNCATE; BEGIN IMMEDIATE";

// The SQL is fixed, so an error that a lock, a permission or the disk does not explain means that
// the file is damaged.
bool IsDamage(const DatabaseError& error, const std::string& path) {
  switch (error.code()) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return false;
    case SQLITE_READONLY:
      return access(path.c_str(), W_OK) == 0;
    default:
      return true;
  }
}

}  // namespace

void Index::Use(const std::string& root, const std::function<void(Index&)>& work) {
  const std::string path = root + "/index.sqlite";
  const Journal journal(root);
  std::vector<Event> events;
  const auto run = [&](Database& database, const std::vector<Event>& more) {
    events.insert(events.end(), more.begin(), more.end());
    Index index(root, database);
    if (!index.HasTable("counters")) database.RunScript(kSchema);
    if (!index.HasTable("traits")) database.RunScript(kSchemaOfTraits);
    const int64_t reconciled_ns = index.Counter("reconciled_ns");
    if (reconciled_ns > NowNs() + kReconcileEveryNs ||
        reconciled_ns < NowNs() - kReconcileEveryNs) {
      index.Reconcile();
    }
    index.Apply(events);
    work(index);
    database.RunScript("COMMIT");
  };

  const std::lock_guard lock(DatabaseMutex());
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      Database database(path, VfsFor(root), kBusyTimeoutMs);
      database.RunScript(kBegin);
      return run(database, journal.Take());
    } catch (const DatabaseError& error) {
      if (!IsDamage(error, path) || unlink(path.c_str()) != 0) break;
      unlink((path + "-journal").c_str());
    }
  }
  std::vector<Event> waiting = journal.Peek();
  try {
    Database copy(":memory:", nullptr, 0);
    if (const std::optional<InputFile> file = InputFile::Open(path)) copy.Load(file->ReadAll());
    copy.RunScript("BEGIN");
    run(copy, std::exchange(waiting, {}));
  } catch (const DatabaseError&) {
    Database empty(":memory:", nullptr, 0);
    empty.RunScript("BEGIN");
    run(empty, waiting);
  }
}

void Index::Glance(const std::string& root, const std::function<void(Index&)>& work) {
  const std::string path = root + "/index.sqlite";
  if (!StampOf(path)) return;
  const std::lock_guard lock(DatabaseMutex());
  try {
    Database database(path, VfsFor(root), kGlanceTimeoutMs);
    database.RunScript("BEGIN");
    Index index(root, database);
    work(index);
  } catch (const DatabaseError&) {  // NOLINT(bugprone-empty-catch): the next build sees to it
  }
}

void Index::CatchUpIfIdle(const std::string& root) {
  const std::unique_lock lock(DatabaseMutex(), std::try_to_lock);
  if (!lock) return;
  try {
    Database database(root + "/index.sqlite", VfsFor(root), 0);
    database.RunScript(kBegin);
    Index index(root, database);
    if (!index.HasTable("traits")) return;
    index.Apply(Journal(root).Take());
    database.RunScript("COMMIT");
  } catch (const DatabaseError&) {  // NOLINT(bugprone-empty-catch): the next build sees to it
  }
}

bool Index::HasTable(const std::string& name) {
  return database_.Run("SELECT 1 FROM sqlite_master WHERE name = ?", name) != 0;
}

void Index::Count(const std::string& counter, int64_t amount) {
  database_.Run(
      "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = value + ?2",
      counter, amount);
}

int64_t Index::Counter(const std::string& counter) {
  return database_.Run("SELECT value FROM counters WHERE name = ?", counter);
}

void Index::Apply(const std::vector<Event>& events) {
  for (const Event& event : events) {
    if (event.kind == Event::kMiss) Count(std::string(kMissPrefix) + event.subject, 1);
    if (!IsEntryPlace(event.subject)) continue;
    if (event.kind == Event::kAddedOrRemoved) Refresh(event.subject);
    if (event.kind != Event::kHit && event.kind != Event::kAddedOrRemoved) continue;
    const int64_t hits = event.kind == Event::kHit ? 1 : 0;
    database_.Run(
        "UPDATE entries SET hits = hits + ?, last_used_ns = max(last_used_ns, ?) WHERE path = ?",
        hits, event.time_ns, event.subject);
    if (hits == 0 || !IsModuleEntry(event.subject)) continue;
    Count("hits", 1);
    Count("saved_us",
          database_.Run("SELECT build_seconds * 1e6 FROM entries WHERE path = ?", event.subject));
  }
}

void Index::Refresh(const std::string& place) {
  const std::string path = root_ + "/" + place;
  const std::optional<Stamp> stamp = StampOf(path);
  const auto size = static_cast<int64_t>(stamp ? stamp->size : 0);
  if (stamp && database_.Run("SELECT 1 FROM entries WHERE path = ? AND size = ?", place, size)) {
    return;
  }
  database_.Run("DELETE FROM entries WHERE path = ?", place);
  if (!stamp) {
    if (unlink((path + kStampsSuffix).c_str()) == 0) rmdir(ParentOf(path).c_str());
    return;
  }
  // What cannot be read still takes room, so it gets a row too.
  const Manifest manifest =
      ReadManifest(path).value_or(Manifest{"", "unknown", "", stamp->modified_ns, 0, {}});
  database_.Run(
      "INSERT INTO entries (path, key, kind, name, size, build_seconds, created_ns, last_used_ns, "
      "origin) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      place, KeyOfEntry(place), manifest.kind, manifest.name, size, manifest.build_seconds,
      manifest.created_ns, stamp->modified_ns,
      std::string(place.ends_with(kImportedSuffix) ? "imported" : "built"));
  for (const std::string& trait : manifest.traits)
    database_.Run("REPLACE INTO traits VALUES (?, ?, ?)", trait, manifest.created_ns, place);
  added_bytes_ += size;
}

void Index::Reconcile() {
  if (std::exchange(is_reconciled_, true)) return;
  if (database_.Run("SELECT integrity_check = 'ok' FROM pragma_integrity_check(1)") == 0) {
    throw DatabaseError(SQLITE_CORRUPT);
  }
  std::map<std::string, int64_t> unseen;
  database_.Query(
      [&](Database::Row row) {
        unseen[row.text(0)] = row.integer(1);
        return true;
      },
      "SELECT path, size FROM entries");
  ForEachEntry(root_, [&](const std::string& place) {
    const auto row = unseen.extract(place);
    const std::optional<Stamp> stamp = StampOf(root_ + "/" + place);
    if (row.empty() || !stamp || !std::cmp_equal(stamp->size, row.mapped())) Refresh(place);
  });
  for (const auto& [place, size] : unseen)
    database_.Run("DELETE FROM entries WHERE path = ?", place);
  database_.Run(
      "REPLACE INTO counters VALUES ('reconciled_ns', ?), "
      "('size', (SELECT CAST(total(size) AS INTEGER) FROM entries))",
      NowNs());
}

CacheReport Index::Evict(uint64_t size_limit, const std::set<std::string>& spared) {
  const auto limit = static_cast<int64_t>(size_limit);
  // If the new entries do not explain why the total size is over the limit, the total may be
  // damaged.
  if (Counter("size") < 0 || Counter("size") - added_bytes_ > limit) Reconcile();
  int64_t excess = Counter("size") - limit;
  CacheReport report;
  if (excess <= 0) return report;
  std::vector<std::string> removed;
  database_.Query(
      [&](Database::Row row) {
        std::string place = row.text(0);
        if (!IsEntryPlace(place)) throw DatabaseError(SQLITE_CORRUPT);
        if (spared.contains(place)) return true;
        if (!RemoveEntry(root_, place)) {
          report.problems.push_back("cannot remove '" + root_ + "/" + place + "'");
          return true;
        }
        removed.push_back(std::move(place));
        const int64_t size = std::clamp<int64_t>(row.integer(1), 0, INT64_MAX / 2);
        report.size += size;
        excess -= size;
        return excess > 0;
      },
      "SELECT path, size FROM entries ORDER BY last_used_ns");
  for (const std::string& place : removed) {
    database_.Run("DELETE FROM entries WHERE path = ?", place);
  }
  report.entries = removed.size();
  Count("evictions", std::ssize(removed));
  return report;
}

void Index::ForgetUse() {
  database_.Run("DELETE FROM counters WHERE name NOT IN ('size', 'reconciled_ns')");
}

std::vector<CacheEntry> Index::List() {
  std::vector<CacheEntry> entries;
  database_.Query(
      [&](Database::Row row) {
        const std::string place = row.text(0);
        if (!IsEntryPlace(place)) throw DatabaseError(SQLITE_CORRUPT);
        entries.push_back({KeyOfEntry(place), root_ + "/" + place, row.text(1), row.text(2),
                           row.text(3), static_cast<uint64_t>(row.integer(4)), row.real(5),
                           row.integer(6), row.integer(7), row.integer(8)});
        return true;
      },
      "SELECT path, kind, name, origin, size, build_seconds, created_ns, last_used_ns, hits "
      "FROM entries ORDER BY last_used_ns DESC");
  return entries;
}

std::vector<Index::Relative> Index::ListWithTrait(const std::string& trait, int64_t most) {
  std::vector<Relative> entries;
  database_.Query(
      [&](Database::Row row) {
        const std::string place = row.text(0);
        if (!IsEntryPlace(place)) throw DatabaseError(SQLITE_CORRUPT);
        entries.push_back({root_ + "/" + place, row.text(1)});
        return true;
      },
      "SELECT path, name FROM traits JOIN entries USING (path) WHERE trait = ? "
      "ORDER BY traits.created_ns DESC LIMIT ?",
      trait, most);
  return entries;
}

CacheStats Index::Stats() {
  CacheStats stats;
  stats.modules = database_.Run("SELECT count(*) FROM entries WHERE kind = 'module'");
  stats.preludes = database_.Run("SELECT count(*) FROM entries WHERE kind = 'prelude'");
  stats.size = Counter("size");
  stats.hits = Counter("hits");
  stats.evictions = Counter("evictions");
  stats.seconds_saved = static_cast<double>(Counter("saved_us")) / 1e6;
  database_.Query(
      [&](Database::Row row) {
        if (const std::string name = row.text(0); name.starts_with(kMissPrefix)) {
          stats.misses_by_reason[name.substr(kMissPrefix.size())] = row.integer(1);
        }
        return true;
      },
      "SELECT name, value FROM counters");
  return stats;
}

}  // namespace hotjit::cache

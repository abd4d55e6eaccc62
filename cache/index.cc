#include "cache/index.h"

#include <pthread.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <system_error>

namespace hotjit::cache {
namespace {

constexpr int kBusyTimeoutMs = 200;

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
  ) WITHOUT ROWID)";

struct SqliteFailure {
  int code;
};

// Lives for one transaction, so that no connection is ever carried across a fork.
class Connection {
 public:
  explicit Connection(const std::string& path) {
    sqlite3* database = nullptr;
    const int status = sqlite3_open(path.c_str(), &database);
    database_.reset(database);
    if (status != SQLITE_OK) throw SqliteFailure{status};
    sqlite3_busy_timeout(database, kBusyTimeoutMs);
    // The index can be rebuilt, so it is not worth an fsync. WAL would need a single host.
    Run("PRAGMA synchronous = OFF");
    Run("PRAGMA journal_mode = TRUNCATE");
  }

  // Returns whether there was a row.
  template <class... Values>
  bool Run(const char* sql, const Values&... values) {
    sqlite3_stmt* raw = nullptr;
    int status = sqlite3_prepare_v2(database_.get(), sql, -1, &raw, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(raw, sqlite3_finalize);
    if (status != SQLITE_OK) throw SqliteFailure{status};
    [[maybe_unused]] int position = 0;
    (Bind(raw, ++position, values), ...);
    status = sqlite3_step(raw);
    if (status != SQLITE_ROW && status != SQLITE_DONE) throw SqliteFailure{status};
    return status == SQLITE_ROW;
  }

 private:
  static void Bind(sqlite3_stmt* statement, int position, const std::string& text) {
    sqlite3_bind_text(statement, position, text.data(), static_cast<int>(text.size()), nullptr);
  }
  static void Bind(sqlite3_stmt* statement, int position, int64_t number) {
    sqlite3_bind_int64(statement, position, number);
  }
  static void Bind(sqlite3_stmt* statement, int position, double number) {
    sqlite3_bind_double(statement, position, number);
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
};

struct Usage {
  int64_t hits = 0;
  int64_t last_used_ns = 0;
};
using UsageByPath = std::map<std::string, Usage>;

// Each mutex is held across fork, so that a child finds neither locked nor SQLite half-way.
struct ProcessState {
  std::mutex database_mutex;
  std::mutex usage_mutex;
  std::map<std::string, UsageByPath> usage_by_root;
};

ProcessState& State() {
  static ProcessState* const kState = [] {
    const auto lock = [] { std::lock(State().database_mutex, State().usage_mutex); };
    const auto unlock = [] {
      State().usage_mutex.unlock();
      State().database_mutex.unlock();
    };
    const auto unlock_in_child = [] {
      State().usage_by_root.clear();  // the parent reports these
      State().usage_mutex.unlock();
      State().database_mutex.unlock();
    };
    pthread_atfork(lock, unlock, unlock_in_child);
    std::atexit(Index::Flush);
    return new ProcessState;
  }();
  return *kState;
}

// Rows hold paths relative to the root, so that a cache can move.
void Insert(Connection& index, const std::string& relative_path, const Manifest& manifest,
            uint64_t size) {
  index.Run(
      "INSERT OR IGNORE INTO entries (path, key, kind, name, size, build_seconds, created_ns, "
      "last_used_ns) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7)",
      relative_path, manifest.key, manifest.kind, manifest.name, static_cast<int64_t>(size),
      manifest.build_seconds, manifest.created_ns);
}

void InsertTree(Connection& index, const std::string& root, const std::string& relative_path) {
  if (const std::optional<InputFile> file = InputFile::Open(root + "/" + relative_path)) {
    if (const std::optional<Manifest> manifest = ReadManifest(*file)) {
      Insert(index, relative_path, *manifest, file->stamp().size);
    }
    return;
  }
  for (const std::string& name : ListDirectory(root + "/" + relative_path)) {
    InsertTree(index, root, relative_path + "/" + name);
  }
}

UsageByPath TakeUsage(const std::string& root) {
  const std::lock_guard lock(State().usage_mutex);
  auto node = State().usage_by_root.extract(root);
  return node.empty() ? UsageByPath() : std::move(node.mapped());
}

// Runs `change`, and writes the hits that are waiting, in one transaction.
void Update(const std::string& root, const std::function<void(Connection&)>& change) {
  const UsageByPath usage = TakeUsage(root);
  const std::string path = root + "/index.sqlite";
  const std::lock_guard lock(State().database_mutex);
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      Connection index(path);
      index.Run("BEGIN IMMEDIATE");
      if (!index.Run("SELECT 1 FROM sqlite_master WHERE name = 'entries'")) {
        index.Run(kSchema);
        InsertTree(index, root, "entries");
      }
      change(index);
      for (const auto& [entry, used] : usage) {
        index.Run(
            "UPDATE entries SET hits = hits + ?, last_used_ns = max(last_used_ns, ?) WHERE path = "
            "?",
            used.hits, used.last_used_ns, entry);
      }
      index.Run("COMMIT");
      return;
    } catch (const SqliteFailure& failure) {
      // Plain SQLITE_ERROR, for statements that are known to be right, means a damaged schema.
      const bool is_damaged = failure.code == SQLITE_CORRUPT || failure.code == SQLITE_NOTADB ||
                              failure.code == SQLITE_ERROR;
      if (!is_damaged || unlink(path.c_str()) != 0) return;
    } catch (const std::system_error&) {
      return;
    }
  }
}

}  // namespace

void Index::Add(const std::string& path, const Manifest& manifest, uint64_t size) const {
  Update(root_,
         [&](Connection& index) { Insert(index, path.substr(root_.size() + 1), manifest, size); });
}

void Index::NoteHit(const std::string& path) const {
  const std::lock_guard lock(State().usage_mutex);
  Usage& usage = State().usage_by_root[root_][path.substr(root_.size() + 1)];
  ++usage.hits;
  usage.last_used_ns = NowNs();
}

void Index::Flush() {
  std::vector<std::string> roots;
  {
    const std::lock_guard lock(State().usage_mutex);
    for (const auto& [root, usage] : State().usage_by_root) roots.push_back(root);
  }
  for (const std::string& root : roots) Update(root, [](Connection&) {});
}

}  // namespace hotjit::cache

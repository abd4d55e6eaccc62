// A thin layer over one SQLite connection.
#ifndef HOTJIT_CACHE_DATABASE_H_
#define HOTJIT_CACHE_DATABASE_H_

#include <sqlite3.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

namespace hotjit::cache {

class DatabaseError : public std::runtime_error {
 public:
  explicit DatabaseError(int code)
      : std::runtime_error(std::string("the cache's index failed: ") + sqlite3_errstr(code)),
        code_(code) {}
  int code() const { return code_; }

 private:
  int code_;
};

class Database {
 public:
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t integer(int column) const { return sqlite3_column_int64(statement_, column); }
    double real(int column) const { return sqlite3_column_double(statement_, column); }
    std::string text(int column) const {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
      return bytes == nullptr ? "" : std::string(bytes, sqlite3_column_bytes(statement_, column));
    }

   private:
    sqlite3_stmt* statement_;
  };

  Database(const std::string& path, const char* vfs, int busy_timeout_ms) {
    sqlite3* opened = nullptr;
    const int status =
        sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, vfs);
    connection_.reset(opened);
    Check(status);
    sqlite3_busy_timeout(opened, busy_timeout_ms);
  }

  // Replaces the database with a copy, in memory, of a database file's content.
  void Load(const std::string& bytes) {
    if (bytes.empty()) return;
    auto* copy = static_cast<char*>(sqlite3_malloc64(bytes.size()));
    if (copy == nullptr) throw std::bad_alloc();
    bytes.copy(copy, bytes.size());
    Check(sqlite3_deserialize(connection_.get(), "main", reinterpret_cast<unsigned char*>(copy),
                              std::ssize(bytes), std::ssize(bytes),
                              SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE));
  }

  void RunScript(const char* sql) {
    Check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
  }

  // Calls `visit` for each row until it returns false. `sql` must be a literal.
  template <class... Values>
  void Query(const std::function<bool(Row)>& visit, const char* sql, const Values&... values) {
    sqlite3_stmt* statement = Prepare(sql);
    const Statement reset_at_end(statement, sqlite3_reset);
    [[maybe_unused]] int position = 0;
    (Bind(statement, ++position, values), ...);
    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
      if (!visit(Row(statement))) return;
    }
    if (status != SQLITE_DONE) throw DatabaseError(status);
  }

  // Returns the first column of the first row, or zero.
  template <class... Values>
  int64_t Run(const char* sql, const Values&... values) {
    int64_t result = 0;
    const auto keep_first = [&](Row row) {
      result = row.integer(0);
      return false;
    };
    Query(keep_first, sql, values...);
    return result;
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  static void Check(int status) {
    if (status != SQLITE_OK) throw DatabaseError(status);
  }
  static void Bind(sqlite3_stmt* statement, int position, const std::string& text) {
    Check(sqlite3_bind_text64(statement, position, text.data(), text.size(), nullptr, SQLITE_UTF8));
  }
  static void Bind(sqlite3_stmt* statement, int position, int64_t number) {
    Check(sqlite3_bind_int64(statement, position, number));
  }
  static void Bind(sqlite3_stmt* statement, int position, double number) {
    Check(sqlite3_bind_double(statement, position, number));
  }

  sqlite3_stmt* Prepare(const char* sql) {
    if (const auto known = statements_.find(sql); known != statements_.end()) {
      return known->second.get();
    }
    sqlite3_stmt* statement = nullptr;
    Check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
    statements_.emplace(sql, Statement(statement, sqlite3_finalize));
    return statement;
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
  std::map<const char*, Statement> statements_;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_DATABASE_H_

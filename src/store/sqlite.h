#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

/// Owners for SQLite's handles. An error gives the cause alone, and the caller adds the file's name.
namespace mien::store::sqlite {

/// How often a connection that waits for a lock tries again.
inline constexpr std::chrono::milliseconds kLockPollInterval{2};

struct Finalize {
  void operator()(sqlite3_stmt* statement) const;
};
using Prepared = std::unique_ptr<sqlite3_stmt, Finalize>;

/// One run of one statement. Columns count from 0, and a blob lasts until the next `step`.
class Statement {
 public:
  /// Moves to the next row, and says whether there is one.
  bool step();

  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  float real(int column) const;
  double precise(int column) const;
  std::string text(int column) const;
  std::span<const std::uint8_t> blob(int column) const;

 private:
  friend class Database;
  /// Keeps a statement in its slot, prepared for the next run.
  struct ReturnToCache {
    Prepared* slot;
    void operator()(sqlite3_stmt* statement) const;
  };

  Statement(sqlite3* connection, const char* sql, Prepared& slot);

  void bind(int position, std::int64_t value);
  void bind(int position, double value);
  void bind(int position, std::string_view value);
  void bind(int position, std::span<const std::uint8_t> value);

  sqlite3* connection_;
  std::unique_ptr<sqlite3_stmt, ReturnToCache> handle_;
};

/// One thread at a time.
class Database {
 public:
  /// Opens an existing file, for reading alone if it is write-protected. It is neither read nor locked yet.
  /// `patience` is how long to wait for another connection's lock.
  Database(const std::filesystem::path& path, std::chrono::milliseconds patience);

  /// Runs statements that have no parameters.
  void run_script(const char* sql);

  /// Prepares a statement, with a copy of one value for each `?`.
  template <typename... Values>
  Statement query(const char* sql, const Values&... values) {
    Statement statement(handle_.get(), sql, slot_of(sql));
    [[maybe_unused]] int position = 0;
    (statement.bind(++position, values), ...);
    return statement;
  }

  /// Runs a statement that has no rows.
  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).step();
  }

  /// Runs an INSERT, and returns the new row's id.
  template <typename... Values>
  std::int64_t insert(const char* sql, const Values&... values) {
    run(sql, values...);
    return last_row_id();
  }

  /// The first column of the first row, or 0.
  template <typename... Values>
  std::int64_t integer(const char* sql, const Values&... values) {
    Statement row = query(sql, values...);
    return row.step() ? row.integer(0) : 0;
  }

  /// The first column of every row.
  template <typename... Values>
  std::vector<std::int64_t> integers(const char* sql, const Values&... values) {
    std::vector<std::int64_t> column;
    for (Statement row = query(sql, values...); row.step();) column.push_back(row.integer(0));
    return column;
  }

  /// Copies the file's first bytes as they are on disk, with no lock or recovery, and returns their count.
  std::size_t peek(std::span<char> bytes);

 private:
  friend class Transaction;
  std::int64_t last_row_id();
  Prepared& slot_of(std::string_view sql);

  std::unique_ptr<std::chrono::milliseconds> patience_;  // SQLite keeps its address.
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, Prepared, std::less<>> prepared_;
};

/// Rolls back unless it is committed.
class Transaction {
 public:
  /// A writer takes its lock at the start, where it can wait for it without deadlock.
  enum class Kind { kRead, kWrite };

  Transaction(Database& database, Kind kind);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  Database& database_;
};

}  // namespace mien::store::sqlite

#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

/// Owners for SQLite's handles. An error gives the cause alone, and the caller adds the file's name.
namespace mien::gallery::sqlite {

/// One run of one statement. Columns count from 0, and their views last until the next `step`.
class Statement {
 public:
  /// Moves to the next row, and says whether there is one.
  bool step();

  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  std::string_view text(int column) const;
  std::span<const std::uint8_t> blob(int column) const;

 private:
  friend class Database;
  Statement(sqlite3* connection, const char* sql);

  void bind(int position, std::int64_t value);
  void bind(int position, double value);
  void bind(int position, std::string_view value);
  void bind(int position, std::span<const std::uint8_t> value);

  sqlite3* connection_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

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
    Statement statement(handle_.get(), sql);
    [[maybe_unused]] int position = 0;
    (statement.bind(++position, values), ...);
    return statement;
  }

  /// Runs an INSERT, and returns the new row's id.
  template <typename... Values>
  std::int64_t insert(const char* sql, const Values&... values) {
    query(sql, values...).step();
    return last_row_id();
  }

  /// The first column of the first row.
  std::int64_t integer(const char* sql);

  /// Copies the file's first bytes as they are on disk, with no lock or recovery, and returns their count.
  std::size_t peek(std::span<char> bytes);

 private:
  friend class Transaction;
  std::int64_t last_row_id();

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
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

}  // namespace mien::gallery::sqlite

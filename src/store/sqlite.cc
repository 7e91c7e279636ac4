#include "store/sqlite.h"

#include <sqlite3.h>

#include <algorithm>
#include <system_error>
#include <thread>

#include "base/error.h"

namespace mien::store::sqlite {
namespace {

std::string system_cause(sqlite3* connection) {
  const int number = sqlite3_system_errno(connection);
  return number != 0 ? std::generic_category().message(number) : sqlite3_errmsg(connection);
}

void check(sqlite3* connection, int status) {
  constexpr int kPrimaryCode = 0xFF;
  if (status == SQLITE_READONLY_DIRECTORY)
    fail(kResource, "the folder is read-only, so the gallery cannot be changed");
  if (status == SQLITE_READONLY_DBMOVED) fail(kConflict, "the file was moved or deleted while it was open");
  if (status == SQLITE_READONLY_ROLLBACK)
    fail(kResource, "an interrupted change must be undone, but the file is read-only");
  switch (status & kPrimaryCode) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE: return;
    case SQLITE_NOMEM: throw std::bad_alloc();
    case SQLITE_NOTADB: fail("this is not a mien gallery (it is not an SQLite database)");
    case SQLITE_BUSY:
      fail(kConflict, "the gallery is locked by another program. Try again when that has finished.");
    case SQLITE_FULL: fail(kResource, "the disk is full");
    case SQLITE_READONLY: fail(kResource, "the file is read-only");
    case SQLITE_CANTOPEN:
      fail(kResource, "the file or its journal cannot be opened ({})", system_cause(connection));
    case SQLITE_IOERR: fail(kResource, "the file cannot be read or written ({})", system_cause(connection));
    // The statements are fixed, so it is the file's tables that they do not fit.
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
    case SQLITE_CORRUPT: fail("the gallery is damaged ({})", sqlite3_errmsg(connection));
    default: fail(kInternal, "the gallery cannot be used ({})", sqlite3_errmsg(connection));
  }
}

/// SQLite's own handler sleeps for up to 100 ms, and so misses the pauses of a long job.
int wait_for_lock(void* patience, int tries) {
  if (tries * kLockPollInterval >= *static_cast<const std::chrono::milliseconds*>(patience)) return 0;
  std::this_thread::sleep_for(kLockPollInterval);
  return 1;
}

}  // namespace

void Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

void Statement::ReturnToCache::operator()(sqlite3_stmt* statement) const {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
  slot->reset(statement);
}

Statement::Statement(sqlite3* connection, const char* sql, Prepared& slot)
    : connection_(connection), handle_(slot.release(), {&slot}) {
  if (handle_) return;
  sqlite3_stmt* statement = nullptr;
  check(connection_, sqlite3_prepare_v2(connection_, sql, -1, &statement, nullptr));
  handle_.reset(statement);
}

void Statement::bind(int position, std::int64_t value) {
  check(connection_, sqlite3_bind_int64(handle_.get(), position, value));
}

void Statement::bind(int position, double value) {
  check(connection_, sqlite3_bind_double(handle_.get(), position, value));
}

// An empty view may have a null pointer, which SQLite would store as NULL.
void Statement::bind(int position, std::string_view value) {
  const char* data = value.empty() ? "" : value.data();
  check(connection_,
        sqlite3_bind_text64(handle_.get(), position, data, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(int position, std::span<const std::uint8_t> value) {
  check(connection_, value.empty() ? sqlite3_bind_zeroblob(handle_.get(), position, 0)
                                   : sqlite3_bind_blob64(handle_.get(), position, value.data(), value.size(),
                                                         SQLITE_TRANSIENT));
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  check(connection_, status);
  return status == SQLITE_ROW;
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }

float Statement::real(int column) const {
  return static_cast<float>(sqlite3_column_double(handle_.get(), column));
}

double Statement::precise(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::string Statement::text(int column) const {
  const auto* data = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  return {data, data + sqlite3_column_bytes(handle_.get(), column)};
}

std::span<const std::uint8_t> Statement::blob(int column) const {
  const auto* data = static_cast<const std::uint8_t*>(sqlite3_column_blob(handle_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

Database::Database(const std::filesystem::path& path, std::chrono::milliseconds patience)
    : patience_(std::make_unique<std::chrono::milliseconds>(patience)), handle_(nullptr, sqlite3_close_v2) {
  // With a folder in front, no name is taken for a URI or for ":memory:".
  const std::filesystem::path plain = "." / path;
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(plain.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(connection);
  check(connection, status);
  sqlite3_extended_result_codes(connection, 1);
  sqlite3_busy_handler(connection, wait_for_lock, patience_.get());
  // The file may come from anyone.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
}

void Database::run_script(const char* sql) {
  check(handle_.get(), sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr));
}

Prepared& Database::slot_of(std::string_view sql) {
  const auto known = prepared_.find(sql);
  return known != prepared_.end() ? known->second : prepared_[std::string(sql)];
}

// Through SQLite's own descriptor, because closing a second one would drop the whole process's locks.
std::size_t Database::peek(std::span<char> bytes) {
  sqlite3_file* file = nullptr;
  check(handle_.get(),
        sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file)));
  sqlite3_int64 size = 0;
  check(handle_.get(), file->pMethods->xFileSize(file, &size));
  const int count = static_cast<int>(std::min<sqlite3_int64>(size, std::ssize(bytes)));
  const int status = count == 0 ? SQLITE_OK : file->pMethods->xRead(file, bytes.data(), count, 0);
  if (status == SQLITE_IOERR_SHORT_READ) return 0;  // Another connection has just emptied the file.
  check(handle_.get(), status);
  return count;
}

std::int64_t Database::last_row_id() { return sqlite3_last_insert_rowid(handle_.get()); }

Transaction::Transaction(Database& database, Kind kind) : database_(database) {
  database_.run_script(kind == Kind::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* connection = database_.handle_.get();
  if (sqlite3_get_autocommit(connection) == 0)
    sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.run_script("COMMIT"); }

}  // namespace mien::store::sqlite

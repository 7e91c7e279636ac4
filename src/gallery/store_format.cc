#include "gallery/store_format.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace mien::gallery {
namespace {

constexpr std::int64_t kFormatVersion = 1;
constexpr std::int64_t kApplicationId = 0x6D69656E;
constexpr std::string_view kApplicationIdBytes = "mien";
constexpr std::size_t kApplicationIdOffset = 68;
constexpr std::chrono::seconds kPatience{30};

constexpr const char* kTables = R"sql(
CREATE TABLE meta (
  key TEXT PRIMARY KEY,
  value NOT NULL
) WITHOUT ROWID;
CREATE TABLE people (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL
);
CREATE TABLE faces (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  person INTEGER REFERENCES people (id),
  picture TEXT NOT NULL,
  source TEXT NOT NULL,
  x REAL NOT NULL,
  y REAL NOT NULL,
  width REAL NOT NULL,
  height REAL NOT NULL,
  score REAL NOT NULL,
  landmarks BLOB NOT NULL,
  embedding BLOB NOT NULL
);
CREATE TABLE crops (
  face INTEGER PRIMARY KEY REFERENCES faces (id) ON DELETE CASCADE,
  image BLOB NOT NULL
);
CREATE INDEX people_by_name ON people (name);
CREATE INDEX faces_by_person ON faces (person);
CREATE INDEX faces_by_picture ON faces (picture);
)sql";

[[noreturn]] void fail_foreign() { fail("this is not a mien gallery (it belongs to another program)"); }

}  // namespace

void create_gallery_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) return;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) fail("the file cannot be created ({})", std::generic_category().message(errno));
  close(file);
}

sqlite::Database open_gallery_file(const std::filesystem::path& path) {
  sqlite::Database database(path, kPatience);
  std::array<char, kApplicationIdOffset + kApplicationIdBytes.size()> bytes{};
  const std::string_view header(bytes.data(), database.peek(bytes));
  // A file with no header at all may be ours, cut short while it was created: its journal will empty it.
  if (header.size() == bytes.size() && header.starts_with("SQLite format 3") &&
      !header.ends_with(kApplicationIdBytes)) {
    fail_foreign();
  }
  database.run_script("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON");
  return database;
}

bool has_tables(sqlite::Database& database, const std::filesystem::path& path) {
  if (database.integer("PRAGMA application_id") != kApplicationId) {
    // SQLite's own page count will not do: it takes a file of one byte for an empty one.
    std::error_code ignored;
    if (std::filesystem::file_size(path, ignored) == 0) return false;
    fail_foreign();
  }
  const std::int64_t version = database.integer("PRAGMA user_version");
  if (version > kFormatVersion) {
    fail("the gallery has format {}, and this version of mien reads up to format {}. Use a newer mien.",
         version, kFormatVersion);
  }
  if (version < 1) fail("the gallery is damaged (its format version is {})", version);
  return true;
}

void create_tables(sqlite::Database& database) {
  database.run_script(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kFormatVersion)
          .c_str());
  database.run_script(kTables);
}

}  // namespace mien::gallery

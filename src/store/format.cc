#include "store/format.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "base/error.h"

namespace mien::store {
namespace {

constexpr std::int64_t kFormatVersion = 3;
constexpr std::int64_t kApplicationId = 0x6D69656E;
constexpr std::string_view kApplicationIdBytes = "mien";
constexpr std::size_t kApplicationIdOffset = 68;
constexpr std::chrono::seconds kBusyTimeout{30};

constexpr const char* kFormat1Tables = R"sql(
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

// {0} is empty, or TEMP.
constexpr std::string_view kFormat2Tables = R"sql(
CREATE {0} TABLE contacts (
  person INTEGER PRIMARY KEY REFERENCES people (id) ON DELETE CASCADE,
  uid TEXT NOT NULL,
  email TEXT NOT NULL
);
CREATE {0} TABLE former_names (
  name TEXT PRIMARY KEY,
  person INTEGER NOT NULL REFERENCES people (id) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE {0} TABLE photos (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  path TEXT NOT NULL UNIQUE,
  volume TEXT NOT NULL,
  size INTEGER NOT NULL,
  modified INTEGER NOT NULL,
  sidecar TEXT NOT NULL,
  search TEXT NOT NULL,
  digest TEXT NOT NULL,
  content TEXT NOT NULL,
  glance INTEGER NOT NULL,
  width INTEGER NOT NULL,
  height INTEGER NOT NULL,
  error TEXT NOT NULL
);
CREATE {0} TABLE face_groups (
  id INTEGER PRIMARY KEY,
  person INTEGER REFERENCES people (id),
  settled INTEGER NOT NULL,
  successor INTEGER
);
CREATE {0} TABLE sightings (
  face INTEGER PRIMARY KEY REFERENCES faces (id) ON DELETE CASCADE,
  photo INTEGER REFERENCES photos (id),
  face_group INTEGER REFERENCES face_groups (id),
  quality REAL NOT NULL DEFAULT 1,
  pinned INTEGER NOT NULL DEFAULT 0,
  tag TEXT NOT NULL DEFAULT '',
  old_tags TEXT NOT NULL DEFAULT '',
  content TEXT
);
CREATE {0} TABLE refusals (
  face INTEGER NOT NULL,
  face_group INTEGER,
  person INTEGER REFERENCES people (id) ON DELETE CASCADE
);
CREATE {0} TABLE past_faces (
  content TEXT NOT NULL,
  face INTEGER NOT NULL,
  x REAL NOT NULL,
  y REAL NOT NULL,
  width REAL NOT NULL,
  height REAL NOT NULL,
  person INTEGER REFERENCES people (id),
  face_group INTEGER REFERENCES face_groups (id),
  tag TEXT NOT NULL,
  old_tags TEXT NOT NULL,
  PRIMARY KEY (content, face)
) WITHOUT ROWID;
CREATE {0} TABLE markers (
  hash TEXT PRIMARY KEY
) WITHOUT ROWID;
)sql";

constexpr const char* kFormat2Rest = R"sql(
CREATE INDEX contacts_by_uid ON contacts (uid);
CREATE INDEX photos_by_content ON photos (content);
CREATE INDEX face_groups_by_person ON face_groups (person);
CREATE INDEX unsettled_face_groups ON face_groups (id) WHERE NOT settled;
CREATE INDEX sightings_by_photo ON sightings (photo);
CREATE INDEX sightings_by_group ON sightings (face_group);
CREATE INDEX sightings_by_content ON sightings (content) WHERE content NOTNULL;
CREATE INDEX refusals_by_face ON refusals (face);
CREATE INDEX past_faces_by_group ON past_faces (face_group);
INSERT INTO sightings (face) SELECT id FROM faces;
PRAGMA user_version = 2;
)sql";

constexpr std::string_view kFormat3Tables = R"sql(
CREATE {0} TABLE dates (
  photo INTEGER PRIMARY KEY REFERENCES photos (id) ON DELETE CASCADE,
  taken TEXT NOT NULL
);
CREATE {0} TABLE attributes (
  face INTEGER NOT NULL REFERENCES faces (id) ON DELETE CASCADE,
  name TEXT NOT NULL,
  label TEXT NOT NULL,
  score REAL NOT NULL,
  PRIMARY KEY (face, name)
) WITHOUT ROWID;
CREATE {0} TABLE scenes (
  face INTEGER PRIMARY KEY REFERENCES faces (id) ON DELETE CASCADE,
  start REAL NOT NULL,
  stop REAL NOT NULL,
  time REAL NOT NULL
);
CREATE {0} TABLE hidden (
  id INTEGER PRIMARY KEY,
  is_face INTEGER NOT NULL
);
CREATE {0} TABLE group_refusals (
  face_group INTEGER NOT NULL,
  person INTEGER NOT NULL REFERENCES people (id) ON DELETE CASCADE,
  PRIMARY KEY (face_group, person)
) WITHOUT ROWID;
CREATE {0} TABLE group_means (
  face_group INTEGER PRIMARY KEY REFERENCES face_groups (id) ON DELETE CASCADE,
  members INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  counted INTEGER NOT NULL,
  quality REAL NOT NULL,
  mean BLOB NOT NULL
);
CREATE {0} TABLE history (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  action TEXT NOT NULL,
  subject INTEGER NOT NULL
);
CREATE {0} TABLE history_rows (
  id INTEGER PRIMARY KEY,
  step INTEGER NOT NULL REFERENCES history (id) ON DELETE CASCADE,
  source TEXT NOT NULL,
  existed INTEGER NOT NULL,
  face INTEGER,
  face_group INTEGER,
  person INTEGER,
  flag INTEGER,
  successor INTEGER,
  text TEXT,
  email TEXT
);
)sql";

constexpr const char* kFormat3Rest = R"sql(
ALTER TABLE past_faces ADD COLUMN drawn_on INTEGER;
INSERT INTO dates SELECT id, '' FROM photos;
CREATE INDEX dates_by_time ON dates (taken);
CREATE INDEX photos_by_size ON photos (size);
CREATE INDEX photos_by_group ON sightings (face_group, photo);
CREATE INDEX history_rows_by_step ON history_rows (step);
PRAGMA user_version = 3;
)sql";

// They belong to the connection, since a file's own triggers are not trusted.
constexpr const char* kStaleMeanTriggers = R"sql(
CREATE TEMP TRIGGER IF NOT EXISTS face_left AFTER DELETE ON main.sightings BEGIN
  DELETE FROM group_means WHERE face_group = OLD.face_group;
END;
CREATE TEMP TRIGGER IF NOT EXISTS face_moved AFTER UPDATE OF face_group, quality ON main.sightings
WHEN (OLD.face_group, OLD.quality) IS NOT (NEW.face_group, NEW.quality) BEGIN
  DELETE FROM group_means WHERE face_group = OLD.face_group;
  DELETE FROM group_means WHERE face_group = NEW.face_group;
END;
CREATE TEMP TRIGGER IF NOT EXISTS face_changed AFTER UPDATE OF embedding, score ON main.faces BEGIN
  DELETE FROM group_means WHERE face_group = (SELECT face_group FROM sightings WHERE face = OLD.id);
END;
)sql";

[[noreturn]] void fail_foreign() { fail("this is not a mien gallery (it belongs to another program)"); }

}  // namespace

void create_gallery_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) return;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) fail(kResource, "the file cannot be created ({})", errno_message());
  close(file);
}

sqlite::Database open_gallery_file(const std::filesystem::path& path) {
  sqlite::Database database(path, kBusyTimeout);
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
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = 1", kApplicationId).c_str());
  database.run_script(kFormat1Tables);
}

std::int64_t format_version(sqlite::Database& database) { return database.integer("PRAGMA user_version"); }

void upgrade_tables(sqlite::Database& database) {
  if (format_version(database) < 2)
    database.run_script((fmt::format(kFormat2Tables, "") + kFormat2Rest).c_str());
  if (format_version(database) < 3)
    database.run_script((fmt::format(kFormat3Tables, "") + kFormat3Rest).c_str());
}

void erase_means_as_faces_change(sqlite::Database& database) { database.run_script(kStaleMeanTriggers); }

void create_missing_tables(sqlite::Database& database) {
  if (format_version(database) < 2) database.run_script(fmt::format(kFormat2Tables, "TEMP").c_str());
  if (format_version(database) < 3) database.run_script(fmt::format(kFormat3Tables, "TEMP").c_str());
}

}  // namespace mien::store

#include "store/photos.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "store/format.h"
#include "store/inheritance.h"
#include "store/sqlite.h"

namespace mien::store {
namespace {

constexpr std::string_view kTurned = " turned ";

#define MIEN_PHOTO_COLUMNS \
  "path, volume, size, modified, sidecar, search, digest, content, glance, width, height, error"

// In ASCII, 0 follows the slash.
#define MIEN_PHOTOS_AT                                                                             \
  "SELECT id FROM photos WHERE path = rtrim(?1, '/') OR (path > rtrim(?1, '/') || '/' AND path < " \
  "rtrim(?1, '/') || '0')"

PhotoRecord photo_at(const Statement& row) {
  return {.path = row.text(0),
          .volume = row.text(1),
          .stamp = {row.integer(2), row.integer(3)},
          .sidecar = SidecarState::parse(row.text(4)),
          .search = row.text(5),
          .digest = row.text(6),
          .content = row.text(7),
          .dhash = row.integer(8),
          .width = static_cast<int>(row.integer(9)),
          .height = static_cast<int>(row.integer(10)),
          .error = row.text(11)};
}

std::vector<PhotoRecord> photo_rows(Statement row) {
  std::vector<PhotoRecord> photos;
  while (row.step()) photos.push_back(photo_at(row));
  return photos;
}

}  // namespace

SidecarState SidecarState::parse(std::string_view text) {
  const std::size_t turned = text.find(kTurned);
  return {std::string(text.substr(0, turned)), turned == std::string_view::npos ? 0 : text.back() - '0'};
}

std::string SidecarState::text() const {
  return orientation == 0 ? stamp : fmt::format("{}{}{}", stamp, kTurned, orientation);
}

bool look_alike(std::int64_t a, std::int64_t b) {
  constexpr int kBitsOfARetouch = 10;
  return std::popcount(static_cast<std::uint64_t>(a ^ b)) <= kBitsOfARetouch;
}

Id photo_id(Database& database, std::string_view path) {
  return database.integer("SELECT id FROM photos WHERE path = ?", path);
}

bool has_photos_at(Database& database, const std::string& path) {
  return database.integer(MIEN_PHOTOS_AT, path) != 0;
}

Id write_photo(Database& database, Id id, const PhotoRecord& photo) {
  const Id added = database.insert(
      id == 0 ? "INSERT INTO photos (id, " MIEN_PHOTO_COLUMNS
                ") VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
              : "UPDATE photos SET (" MIEN_PHOTO_COLUMNS
                ") = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13) WHERE id = ?1",
      id, photo.path, photo.volume, photo.stamp.size, photo.stamp.modified, photo.sidecar.text(),
      photo.search, photo.digest, photo.content, photo.dhash, Id{photo.width}, Id{photo.height}, photo.error);
  if (id == 0) id = added;
  if (!photo.taken.empty()) write_date(database, id, photo.taken);
  return id;
}

void write_date(Database& database, Id photo, std::string_view taken) {
  database.run("REPLACE INTO dates SELECT id, ? FROM photos WHERE id = ?", taken, photo);
}

std::vector<PhotoRecord> read_undated_photos(Database& database) {
  return photo_rows(database.query(format_version(database) < 3
                                       ? "SELECT " MIEN_PHOTO_COLUMNS " FROM photos"
                                       : "SELECT " MIEN_PHOTO_COLUMNS
                                         " FROM dates CROSS JOIN photos ON id = photo WHERE taken = ''"));
}

std::vector<PhotoRecord> read_photos_at(GalleryFile& file, std::span<const std::string> places) {
  std::vector<Id> ids;
  file.read_each(places, [&](Database& database, const std::string& place) {
    std::ranges::copy(database.integers(MIEN_PHOTOS_AT, place), std::back_inserter(ids));
  });
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<PhotoRecord> photos;
  file.read_each(ids, [&](Database& database, Id id) {
    if (Statement row = database.query("SELECT " MIEN_PHOTO_COLUMNS " FROM photos WHERE id = ?", id);
        row.step())
      photos.push_back(photo_at(row));
  });
  return photos;
}

std::vector<PhotoRecord> read_photos_of_size(Database& database, std::int64_t size) {
  return photo_rows(
      database.query("SELECT " MIEN_PHOTO_COLUMNS " FROM photos WHERE size = ? ORDER BY id", size));
}

std::optional<PhotoRecord> read_photo(Database& database, std::string_view path) {
  Statement row = database.query("SELECT " MIEN_PHOTO_COLUMNS " FROM photos WHERE path = ?", path);
  return row.step() ? std::optional(photo_at(row)) : std::nullopt;
}

#undef MIEN_PHOTO_COLUMNS
#undef MIEN_PHOTOS_AT

void move_photos(Database& database, std::span<const Move> moves) {
  std::vector<std::pair<Id, const PhotoRecord*>> movers;
  for (const auto& [from, photo] : moves) {
    const auto holds_it = [&, &digest = photo.digest](const std::string& path) {
      return database.integer("SELECT id FROM photos WHERE path = ? AND digest = ?", path, digest);
    };
    // Another process may have been quicker.
    const Id id = holds_it(from);
    if (id != 0 && (from == photo.path || holds_it(photo.path) == 0)) movers.emplace_back(id, &photo);
  }
  // Paths are unique, so each first makes way. No real one is a bare number.
  for (const auto& [id, photo] : movers) database.run("UPDATE photos SET path = id WHERE id = ?", id);
  for (const auto& [id, photo] : movers) {
    remove_photo(database, photo->path);
    write_photo(database, id, *photo);
  }
}

void remove_photo(Database& database, std::string_view path) {
  const Id id = photo_id(database, path);
  if (id == 0) return;
  remember_corrections(database, id);
  database.run("DELETE FROM faces WHERE id IN (SELECT face FROM sightings WHERE photo = ?)", id);
  database.run("DELETE FROM photos WHERE id = ?", id);
}

}  // namespace mien::store

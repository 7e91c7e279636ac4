#pragma once

// The photos of a gallery, and how their faces come and go.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "describe/matching.h"
#include "gallery/file.h"
#include "mien/face.h"

namespace mien::gallery {

/// What tells that a file has changed.
struct Stamp {
  std::int64_t size = 0;
  std::int64_t modified = 0;  ///< In nanoseconds.

  bool operator==(const Stamp&) const = default;
};

/// A row of `photos`; docs/gallery-format.md describes it.
struct PhotoRecord {
  std::string path;
  std::string volume;
  Stamp stamp;
  std::string sidecar;
  std::string search;
  std::string digest;
  std::string content;
  std::int64_t glance = 0;
  int width = 0;
  int height = 0;
  std::string error;
};

/// A face just found in a photo.
struct Sighting {
  Face face;
  std::vector<std::uint8_t> crop;
  std::optional<std::string> tag;  ///< The name that the photo's XMP gives it; missing if that is unreadable.
};

std::vector<PhotoRecord> read_photos(sqlite::Database& database);
std::optional<PhotoRecord> read_photo(sqlite::Database& database, std::string_view path);

/// Adds or replaces a photo. A face that it had before keeps its id and corrections, and so does one that a
/// copy of the file has or had. Forgotten faces are left out.
void store_photo(sqlite::Database& database, const PhotoRecord& photo, std::span<const Sighting> sightings,
                 const describe::Matching& matching);

/// Gives the photo that is stored under `path` the record of a file with the same content.
void move_photo(sqlite::Database& database, std::string_view path, const PhotoRecord& photo);

/// Erases the photo and its faces. What a person has said of them is kept, in case the file returns.
void remove_photo(sqlite::Database& database, std::string_view path);

}  // namespace mien::gallery

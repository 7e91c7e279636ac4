#pragma once

// The photos of a gallery.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/gallery_file.h"

namespace mien::store {

/// A file's size and time, which show whether it has changed.
struct FileStamp {
  std::int64_t size = 0;
  std::int64_t modified = 0;  ///< In nanoseconds.

  bool operator==(const FileStamp&) const = default;
};

/// A photo's sidecars when they were last read.
struct SidecarState {
  std::string stamp;    ///< Their sizes and times; empty if there were none.
  int orientation = 0;  ///< The EXIF value by which they overruled the photo's own; 0 if they did not.

  static SidecarState parse(std::string_view text);
  std::string text() const;
};

/// A row of `photos`; docs/gallery-format.md describes it.
struct PhotoRecord {
  std::string path;
  std::string volume;
  FileStamp stamp;
  SidecarState sidecar;
  std::string search;
  std::string digest;
  std::string content;
  std::int64_t dhash = 0;
  int width = 0;
  int height = 0;
  std::string error;
  std::string taken;  ///< For `dates`. It is not read back, and an empty one leaves the stored date alone.
};

/// Whether two `dhash` values are of one picture, which may have been resized or retouched.
bool look_alike(std::int64_t a, std::int64_t b);

/// Whether a box means the same in both. A change of EXIF orientation alone can leave `content` as it was.
inline bool show_same_pixels(const PhotoRecord& a, const PhotoRecord& b) {
  return a.content == b.content && look_alike(a.dhash, b.dhash);
}

/// Those at or below any of these paths, each once, oldest first.
std::vector<PhotoRecord> read_photos_at(GalleryFile& file, std::span<const std::string> places);
/// Those whose file had so many bytes.
std::vector<PhotoRecord> read_photos_of_size(Database& database, std::int64_t size);
std::optional<PhotoRecord> read_photo(Database& database, std::string_view path);
/// 0 if there is none.
Id photo_id(Database& database, std::string_view path);

/// Whether there is a photo at or below this path.
bool has_photos_at(Database& database, const std::string& path);

/// Replaces the row `id`, or adds one if that is 0. Returns its id.
Id write_photo(Database& database, Id id, const PhotoRecord& photo);

/// `taken` is a local time, as in 2020-05-17T14:30:00.
void write_date(Database& database, Id photo, std::string_view taken);
/// Those that an earlier release indexed.
std::vector<PhotoRecord> read_undated_photos(Database& database);

struct Move {
  std::string from;
  PhotoRecord photo;  ///< The record at the new path.
};

/// Makes all the moves at once, so photos may change places. A photo whose path is taken by another is
/// removed.
void move_photos(Database& database, std::span<const Move> moves);

/// Erases the photo and its faces. Their corrections are kept, in case the file returns.
void remove_photo(Database& database, std::string_view path);

}  // namespace mien::store

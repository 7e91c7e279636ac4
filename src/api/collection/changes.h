#pragma once

// What has happened on disk since a gallery's photos were stored.

#include "api/collection/file_scan.h"

namespace mien::collection {

/// One scanned file, and how it relates to the stored photos.
struct Change {
  DiskFile* file = nullptr;
  const store::PhotoRecord* earlier = nullptr;  ///< What is stored under its path, if anything is.
  /// The stored photo with the same bytes: `earlier`, one that was moved here, or none.
  const store::PhotoRecord* same = nullptr;
  bool earlier_has_moved = false;

  /// Whether the gallery will have faces under its path before the file is read.
  bool is_stored() const {
    return same != nullptr || (earlier != nullptr && earlier->error.empty() && !earlier_has_moved);
  }
  /// Whether its sidecar is still that of another picture, which the file held before.
  bool has_stale_sidecar(const std::string& content) const {
    return earlier != nullptr && earlier->error.empty() && earlier->content != content &&
           earlier->sidecar.stamp == file->sidecar_stamp;
  }
};

struct Changes {
  std::vector<Change> files;  ///< In the order of the scan.
  std::vector<const store::PhotoRecord*>
      unseen;  ///< Stored photos that are under no scanned path, and have not moved.
};

/// The other stored photos that a new or changed file may have been before a move: those of its size.
std::vector<store::PhotoRecord> read_possible_origins(store::GalleryFile& gallery,
                                                      std::span<const store::PhotoRecord> stored,
                                                      std::span<const DiskFile> files);

/// Reads a file only if its size is that of a stored photo which it may be.
Changes find_changes(std::span<const store::PhotoRecord> stored, std::span<DiskFile> files);

}  // namespace mien::collection

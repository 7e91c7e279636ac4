#pragma once

#include <unordered_map>

#include "api/collection/extract_faces.h"

namespace mien::collection {

/// The named and corrected faces of photos that have changed or gone. They are sought among the faces just
/// found, so that neither an edit, nor a new file name, nor a search option loses them.
class DisplacedFaces {
 public:
  /// Also takes the faces of files that went in earlier runs.
  DisplacedFaces(store::sqlite::Database& database, std::span<const store::PhotoRecord* const> photos,
                 const embed::Matching& matching);

  /// Whether a face that this photo may hold was not found in it, so that it needs a wider search.
  bool are_missed(const store::PhotoRecord& photo, std::span<const store::DetectedFace> found) const;
  /// Adds those faces to `found` from the wider search's, in place of any that they overlap.
  void recover(const store::PhotoRecord& photo, std::vector<store::DetectedFace> wider,
               std::vector<store::DetectedFace>& found) const;

  /// Those of the missed faces that a user drew on these very pixels, each place once.
  std::vector<Box> missed_drawn_boxes(const store::PhotoRecord& photo,
                                      std::span<const store::DetectedFace> found) const;

  void set_predecessors(std::span<store::DetectedFace> found) const;

 private:
  struct Source {
    const store::PhotoRecord* photo;
    std::vector<store::KnownFace> faces;
  };

  std::vector<const store::KnownFace*> missed(const store::PhotoRecord& photo,
                                              std::span<const store::DetectedFace> found) const;
  bool matches(const store::KnownFace& known, const Face& face) const;

  embed::Matching matching_;
  std::vector<Source> sources_;
  std::unordered_multimap<std::string, store::KnownFace> past_;  // By their photo's content.
};

/// `options` widened to find any face that another search with the gallery's detector could have found.
EngineOptions widest_search(const EngineOptions& options);

}  // namespace mien::collection

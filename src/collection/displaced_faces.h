#pragma once

#include <unordered_map>

#include "collection/intake.h"

namespace mien::collection {

/// The named and corrected faces of photos that have changed or gone. They are sought among the faces just
/// found, so that neither an edit, nor a new file name, nor a search option loses them.
class DisplacedFaces {
 public:
  /// Also takes the faces of files that went in earlier runs.
  DisplacedFaces(gallery::sqlite::Database& database, std::span<const gallery::PhotoRecord* const> photos,
                 const describe::Matching& matching);

  /// Whether a face that this photo may hold was not found in it, so that it needs a wider search.
  bool are_missed(const gallery::PhotoRecord& photo, std::span<const gallery::Sighting> found) const;
  /// Adds those faces to `found` from the wider search's, in place of any that they overlap.
  void recover(const gallery::PhotoRecord& photo, std::vector<gallery::Sighting> wider,
               std::vector<gallery::Sighting>& found) const;

  void set_predecessors(std::span<gallery::Sighting> found) const;

 private:
  struct Source {
    const gallery::PhotoRecord* photo;
    std::vector<gallery::KnownFace> faces;
  };

  std::vector<const gallery::KnownFace*> missed(const gallery::PhotoRecord& photo,
                                                std::span<const gallery::Sighting> found) const;
  bool matches(const gallery::KnownFace& known, const Face& face) const;

  describe::Matching matching_;
  std::vector<Source> sources_;
  std::unordered_multimap<std::string, gallery::KnownFace> past_;  // By their photo's content.
};

/// `options` widened to find any face that another search with the gallery's detector could have found.
EngineOptions widest_search(const EngineOptions& options);

}  // namespace mien::collection

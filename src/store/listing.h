#pragma once

// Reading a gallery's photos and faces for people to look at.

#include <functional>

#include "mien/collection.h"
#include "store/subjects.h"

namespace mien::store {

using ListedPhoto = StoredPhoto;

/// Which of the faces that are read go into a listing.
struct FaceFilter {
  bool with_hidden = false;  ///< Also hidden people and groups, and what was marked as no face.
  /// If set, it may add to each face, and says whether that is wanted.
  std::function<bool(Face&)> is_wanted;
};

/// The ids of the subjects' faces, or of all faces if there are no subjects: the first `limit` after `after`,
/// in order. A limit of 0 means no limit. A subject's own faces count even if they are hidden.
std::vector<Id> find_faces(Database& database, std::span<const Subject> subjects, Id after = 0,
                           std::size_t limit = 0, bool with_hidden = false);

/// Every photo by path, with its faces, and the enrolled pictures that are not among them.
std::vector<ListedPhoto> list_all_photos(Database& database, const FaceFilter& filter = {});
/// These photos by path, with their faces.
std::vector<ListedPhoto> list_photos(Database& database, std::span<const Id> photos,
                                     const FaceFilter& filter = {});
/// The photos and enrolled pictures that hold these faces, by path, with those faces alone.
std::vector<ListedPhoto> list_faces(Database& database, std::span<const Id> faces,
                                    const FaceFilter& filter = {});

/// Gives each face its embedding. One that has been erased meanwhile is dropped.
void add_embeddings(Database& database, std::span<ListedPhoto> photos);

}  // namespace mien::store

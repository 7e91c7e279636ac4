#pragma once

// Reading a gallery for people to look at.

#include <functional>

#include "mien/collection.h"
#include "store/corrections.h"

namespace mien::store {

struct ListedPhoto {
  std::string file;
  Photo photo;
};

/// The ids of the subjects' faces, or of all faces if there are no subjects: the first `limit` after `after`,
/// in order. A limit of 0 means no limit.
std::vector<Id> find_faces(Database& database, std::span<const Subject> subjects, Id after = 0,
                           std::size_t limit = 0);

/// Every photo by path, with all its faces. `with_portraits` adds the enrolled pictures that are not among
/// them.
std::vector<ListedPhoto> list_photos(Database& database, bool with_portraits = true);
/// The photos and enrolled pictures that hold these faces, by path, with those faces alone. `filter`, if set,
/// may add to each face, and says whether it is wanted.
std::vector<ListedPhoto> list_faces(Database& database, std::span<const Id> faces,
                                    const std::function<bool(Face&)>& filter = {});

std::vector<Someone> list_people(Database& database);
Someone describe_subject(Database& database, Subject subject);

}  // namespace mien::store

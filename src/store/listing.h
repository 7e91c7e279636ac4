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

struct Selection {
  std::vector<Subject> subjects;  ///< Empty for everyone.
  /// If set, it is given each face with its embedding, may add to it, and says whether it is wanted.
  std::function<bool(Face&)> filter;
  bool portraits =
      true;  ///< Whether a portrait that was enrolled is listed too, unless it is one of the photos.
};

/// By path.
std::vector<ListedPhoto> list_photos(sqlite::Database& database, const Selection& selection);

std::vector<Someone> list_people(sqlite::Database& database);
Someone describe_subject(sqlite::Database& database, Subject subject);

}  // namespace mien::store

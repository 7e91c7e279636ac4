#pragma once

// Choosing the faces to show of a person.

#include <vector>

#include "mien/collection.h"
#include "store/subjects.h"

namespace mien::store {

/// A sharp and large face of their largest group; 0 if they have no face.
Id choose_portrait(Database& database, const Someone& someone);

/// The subject's faces with their `id` and `similarity`, the least first. That is the cosine between a face
/// and the mean of the others.
std::vector<Face> rank_faces(Database& database, Subject subject);

}  // namespace mien::store

#pragma once

// From nearest neighbours to names.

#include "embed/matching.h"
#include "mien/gallery.h"
#include "search/enrolled_faces.h"

namespace mien::search {

/// How many of the nearest enrolled faces vote on a name.
inline constexpr int kVoters = 5;

/// Sets the identity, similarity and matches of one picture's faces, from each face's neighbours.
void name_faces(std::span<Face> faces, std::span<const Neighbors> neighbors, const EnrolledFaces& contents,
                const embed::Matching& matching, const IdentifyOptions& options);

/// For each of the face's `matches`, the default threshold that `name_faces` holds it to.
std::vector<float> thresholds_of_matches(const Face& face, const EnrolledFaces& contents,
                                         const embed::Matching& matching);

}  // namespace mien::search

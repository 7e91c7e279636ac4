#pragma once

// From nearest neighbours to names.

#include "describe/matching.h"
#include "gallery/index.h"
#include "mien/gallery.h"

namespace mien::gallery {

/// How many of the nearest enrolled faces vote on a name.
inline constexpr int kVoters = 5;

/// Sets the identity, similarity and matches of one picture's faces, from each face's neighbours.
void name_faces(std::span<Face> faces, std::span<const Neighbors> neighbors, const Contents& contents,
                const describe::Matching& matching, const IdentifyOptions& options);

}  // namespace mien::gallery

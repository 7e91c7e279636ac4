#pragma once

// From nearest neighbours to names.

#include "gallery/index.h"
#include "mien/gallery.h"

namespace mien::gallery {

/// How many of the nearest enrolled faces vote on a name.
inline constexpr int kVoters = 5;

/// The similarity that a good face needs by default. Each further face in the gallery is another chance for a
/// stranger to match, so it rises from the threshold for pairs.
float default_threshold(float pair_threshold, std::size_t gallery_faces);

/// Sets the identity, similarity and matches of one picture's faces, from each face's neighbours.
void name_faces(std::span<Face> faces, std::span<const Neighbors> neighbors, const Contents& contents,
                float pair_threshold, const IdentifyOptions& options);

}  // namespace mien::gallery

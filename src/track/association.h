#pragma once

// Assigns detected faces to tracks.

#include "track/track.h"

namespace mien::track {

/// How near a face is to where a track is: above 0 if it may be the track's, and at most 1.
float gated_iou(const Face& face, const Track& track);

/// The one track that a face must be, by position alone. Empty if it is new, or others are close by.
std::optional<std::size_t> unique_match(std::size_t face, std::span<const Face> faces,
                                        std::span<const Track> tracks);

struct Pairing {
  std::size_t face = 0;
  std::size_t track = 0;
  float strength = 0;
  bool alike = true;  ///< False if the embedding contradicts the match.
};

/// Matches by position, and by embedding for the faces that have one. Each face and track is used at most
/// once.
std::vector<Pairing> associate(std::span<const Face> faces, std::span<const Track> tracks,
                               const embed::Matching& matching);

/// A person who returns turned away or small starts a new track. If it later resembles an older track, and
/// the two were never seen together, the older one takes over its face. Returns the tracks that this makes
/// redundant.
std::vector<std::size_t> reidentify(std::span<Pairing> pairings, std::span<const Face> faces,
                                    std::span<const Track> tracks, const embed::Matching& matching);

}  // namespace mien::track

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/geometry.h"

namespace mien::detect {

/// A face that the network proposes, in the picture's pixels.
struct Proposal {
  Face face;
  float seen_size = 0;  ///< The longer side of its box at the level where it was found.
  int level = 0;
  bool on_last_level = false;
};

/// Non-maximum suppression: one face for each cluster of proposals, highest score first.
std::vector<Face> suppress_overlaps(std::vector<Proposal> proposals);

/// The same by score alone, with no regard to the size at which each was seen.
std::vector<Face> strongest_of_each_cluster(std::vector<Proposal> proposals);

struct Dominance {
  std::size_t index = 0;
  bool tied = false;  ///< Another face is about as dominant.
};

/// The subject of a portrait, by size and nearness to the centre. `faces` must not be empty.
Dominance find_dominant(std::span<const Face> faces, Size picture);

}  // namespace mien::detect

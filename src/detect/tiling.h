#pragma once

// A network sees faces of about 10 to 300 pixels, and takes memory in step with its input. So a picture is
// scanned at every fourth scale until no face can be too large, and a large scale is scanned in tiles.

#include <vector>

#include "base/geometry.h"

namespace mien::detect {

struct Tile {
  int level = 0;  ///< The picture has been shrunk by 4 this many times.
  Size level_size;
  int left = 0;
  int top = 0;
  Size size;             ///< It may reach past the picture's right and bottom edges.
  bool is_last = false;  ///< No smaller level follows.

  /// Whether this tile answers for a face at `box`, given in the tile's own pixels. A face near an edge that
  /// cuts the picture is left to the neighbouring tile, or to the next level.
  bool owns(const Box& box) const;
};

/// The tiles that cover every face of at least `min_face` pixels, by rising level. Sides are multiples of
/// `step`.
std::vector<Tile> plan_tiles(Size picture, int min_face, int step);

}  // namespace mien::detect

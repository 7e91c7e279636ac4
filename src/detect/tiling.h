#pragma once

// A network finds faces of about 10 to 300 pixels, and its memory grows with its input. So a picture is
// scanned as a pyramid, each level a quarter as wide as the last, until no face can be too large. A large
// level is scanned in tiles.

#include <vector>

#include "base/geometry.h"

namespace mien::detect {

/// A smaller picture or level is scanned in one piece.
inline constexpr std::int64_t kLeastLargePixels = 1536 * 1536 + 1;
inline bool is_large(Size size) { return std::int64_t{size.width} * size.height >= kLeastLargePixels; }

/// The network surely finds a face from this size on.
inline constexpr int kSmallestSureFace = 16;
inline constexpr int kSmallestSureFaceAtLevel1 = 4 * kSmallestSureFace;

struct Tile {
  int level = 0;  ///< The picture has been shrunk by 4 this many times.
  Size level_size;
  int left = 0;
  int top = 0;
  Size size;                    ///< It may reach past the picture's right and bottom edges.
  bool is_last = false;         ///< No smaller level follows.
  bool is_closer_look = false;  ///< It is a window around a likely face, with no neighbouring tiles.

  Rect rect() const { return {left, top, left + size.width, top + size.height}; }
  /// Whether this tile is responsible for a face at `box`, in the tile's own pixels. A face near an edge
  /// between tiles is left to the neighbouring tile, or to the next level.
  bool owns(const Box& box) const;
};

/// The tiles that cover every face of at least `min_face` pixels, by rising level. Sides are multiples of
/// `step`.
std::vector<Tile> plan_tiles(Size picture, int min_face, int step);

}  // namespace mien::detect

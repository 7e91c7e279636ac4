#include "detect/tiling.h"

#include <algorithm>

#include "compute/pixels.h"

namespace mien::detect {
namespace {

constexpr int kFactor = compute::DownsampleJob::kFactor;
constexpr int kLargestSureFace = 256;
constexpr int kMaxTileSide = 1536;
/// Faces up to nearly this size fit entirely in some tile. The next level easily finds larger ones.
constexpr int kOverlap = 192;

struct Cuts {
  int length = 0;
  std::vector<int> starts;
};

/// Equal pieces, so that they share a batch.
Cuts cut_axis(int length, int longest, int step) {
  const int count = length <= longest ? 1 : divide_up(length - kOverlap, longest - kOverlap);
  Cuts cuts{round_up(divide_up(length + (count - 1) * kOverlap, count), step), {0}};
  for (int i = 1; i < count; ++i)
    cuts.starts.push_back(static_cast<int>(1LL * i * (length - cuts.length) / (count - 1)));
  return cuts;
}

bool owns_span(float start, float length, int tile_start, int tile_length, int total, bool is_closer_look) {
  constexpr float kEdge = 4;
  // Adjacent tiles' areas overlap, since their boxes for one face differ a little.
  constexpr float kCore = kOverlap / 2.F - 16;
  const auto is_clear = [&](float gap) {
    return gap >= kEdge && (is_closer_look ? gap >= length / 8 : gap + length / 2 >= kCore);
  };
  return (tile_start == 0 || is_clear(start)) &&
         (tile_start + tile_length >= total || is_clear(static_cast<float>(tile_length) - start - length));
}

}  // namespace

bool Tile::owns(const Box& box) const {
  return owns_span(box.x, box.width, left, size.width, level_size.width, is_closer_look) &&
         owns_span(box.y, box.height, top, size.height, level_size.height, is_closer_look);
}

std::vector<Tile> plan_tiles(Size picture, int min_face, int step) {
  std::vector<Tile> tiles;
  Size size = picture;
  for (int level = 0;; ++level, min_face /= kFactor) {
    // A video frame or a small photo stays in one tile, even if one of its sides is longer than a tile's.
    const int longest = is_large(size) ? kMaxTileSide : 2 * kMaxTileSide;
    const Cuts columns = cut_axis(size.width, longest, step);
    const Cuts rows = cut_axis(size.height, longest, step);
    const bool is_last = std::min(size.width, size.height) <= kLargestSureFace &&
                         columns.starts.size() * rows.starts.size() == 1;
    if (is_last || min_face < kSmallestSureFaceAtLevel1) {
      for (const int top : rows.starts) {
        for (const int left : columns.starts)
          tiles.push_back({level, size, left, top, {columns.length, rows.length}, is_last});
      }
    }
    if (is_last) return tiles;
    size = compute::DownsampleJob{{{}, size}}.target_size();
  }
}

}  // namespace mien::detect
